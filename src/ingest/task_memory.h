#pragma once

#include <cstddef>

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
  bool hold(std::size_t bytes);

  /// Gives freed memory back to the system now. The allocator would keep it for a while, and a task
  /// that is spilling frees its whole share many times in that while.
  static void trim();

 private:
  MemoryBudget* server_;
  Reservation held_;
};

}  // namespace ogham
