#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "base/memory_budget.h"

namespace ogham {

/// A task's share of the server's memory. It is at most half, and shrinks as others take theirs so
/// that a quarter stays free for queries; but a task can always go on with a sixteenth.
class TaskMemory {
 public:
  explicit TaskMemory(MemoryBudget& server) : server_(&server), held_(server) {}

  /// What may be on its way from a source to the sink.
  std::size_t in_flight_bytes() const { return server_->limit_bytes() / 32; }

  /// Books `bytes` for waiting rows. False if that is more than the task's share.
  bool hold(std::size_t bytes) {
    const std::size_t limit = server_->limit_bytes();
    const std::size_t spoken_for = server_->used_bytes() - held_.bytes() + (limit / 4);
    const std::size_t share =
        std::clamp(limit - std::min(limit, spoken_for), limit / 16, limit / 2);
    const std::size_t wanted = bytes + in_flight_bytes();
    std::ignore = held_.try_resize(std::min(wanted, share));
    return wanted <= share;
  }

 private:
  MemoryBudget* server_;
  Reservation held_;
};

}  // namespace ogham
