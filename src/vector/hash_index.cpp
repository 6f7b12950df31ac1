#include "vector/hash_index.h"

#include <bit>
#include <utility>

#include "base/error.h"

namespace ogham {

void HashIndex::grow(std::size_t keys) {
  const std::size_t capacity = std::bit_ceil((keys * 3 / 2) + 2);
  if (capacity > kAbsent) {
    fail(ErrorKind::kResourceLimit, "One table cannot hold {} distinct keys.", keys);
  }
  const std::vector<Slot> old_slots = std::exchange(slots_, std::vector<Slot>(capacity));
  shift_ = 32 - std::countr_zero(capacity);
  for (const Slot& slot : old_slots) {
    if (slot.number == kAbsent) continue;
    slots_[probe(slot.tag, [](std::uint32_t /*number*/) { return false; })] = slot;
  }
}

}  // namespace ogham
