#include "ingest/task_memory.h"

#include <algorithm>
#include <tuple>

#include <mimalloc.h>

namespace ogham {

bool TaskMemory::hold(std::size_t bytes) {
  const std::size_t limit = server_->limit_bytes();
  const std::size_t spoken_for = server_->used_bytes() - held_.bytes() + (limit / 4);
  const std::size_t share = std::clamp(limit - std::min(limit, spoken_for), limit / 16, limit / 2);
  const std::size_t wanted = bytes + in_flight_bytes();
  std::ignore = held_.try_resize(std::min(wanted, share));
  return wanted <= share;
}

void TaskMemory::trim() {
  mi_collect(true);
}

}  // namespace ogham
