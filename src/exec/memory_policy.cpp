#include "exec/memory_policy.h"

#include <algorithm>

#include "exec/spill/spill_space.h"

namespace ogham {
namespace {

constexpr std::size_t kQueryBytesMin = std::size_t{1} << 20;

constexpr std::size_t kAmpleBytesMin = std::size_t{256} << 20;

// So much is held whatever the budget says, or an operator could be left to spill row by row.
constexpr std::size_t kHeldBytesMin = std::size_t{256} << 10;

std::size_t free_bytes_of(const MemoryBudget& budget) {
  return budget.limit_bytes() - budget.used_bytes();
}

}  // namespace

bool can_spill(const QueryContext& context) {
  return context.spill != nullptr && context.memory.limit_bytes() >= kQueryBytesMin;
}

std::size_t free_memory_bytes(const QueryContext& context) {
  if (context.spill == nullptr) return free_bytes_of(context.memory);
  return std::min(free_bytes_of(context.memory), free_bytes_of(context.spill->memory()));
}

bool has_ample_memory(const QueryContext& context) {
  return free_memory_bytes(context) >= kAmpleBytesMin;
}

bool hold_or_spill(Reservation& memory, std::size_t bytes, const QueryContext& context) {
  if (!can_spill(context)) {
    memory.resize(bytes);
    return true;
  }
  const bool is_granted = memory.try_resize(bytes);
  return bytes <= kHeldBytesMin || (is_granted && bytes <= free_memory_bytes(context));
}

}  // namespace ogham
