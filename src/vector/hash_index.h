#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace ogham {

/// Maps hashes to the numbers 0, 1, 2... of keys that the caller stores. Unlike a general hash
/// map it lets a batch prefetch its slots, which hides most of the cost of a large table.
class HashIndex {
 public:
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();

  std::size_t size() const { return size_; }
  std::size_t memory_bytes() const { return slots_.capacity() * sizeof(Slot); }

  /// Must come before adding up to `count` more keys.
  void make_room_for(std::size_t count) {
    if ((size_ + count) * 3 >= slots_.size() * 2) grow(size_ + count);
  }

  void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slots_[home_of(tag_of(hash))]); }

  /// The number of the key for which `is_key(number)` holds, or kAbsent.
  template <typename IsKey>
  std::uint32_t find(std::uint64_t hash, const IsKey& is_key) const {
    return slots_[probe(tag_of(hash), is_key)].number;
  }

  /// Like find, but an absent key gets the next number, which is the size before the call.
  template <typename IsKey>
  std::uint32_t find_or_add(std::uint64_t hash, const IsKey& is_key) {
    Slot& slot = slots_[probe(tag_of(hash), is_key)];
    if (slot.number == kAbsent) slot = {.tag = tag_of(hash), .number = size_++};
    return slot.number;
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t number = kAbsent;
  };

  // The low half of a hash is left for callers to partition by.
  static std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32); }

  // Using the tag's top bits keeps slots in order as the table grows.
  std::size_t home_of(std::uint32_t tag) const { return tag >> shift_; }

  template <typename IsKey>
  std::size_t probe(std::uint32_t tag, const IsKey& is_key) const {
    for (std::size_t place = home_of(tag);; place = (place + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[place];
      if (slot.number == kAbsent || (slot.tag == tag && is_key(slot.number))) return place;
    }
  }

  void grow(std::size_t keys);

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  int shift_ = 31;
  std::uint32_t size_ = 0;
};

}  // namespace ogham
