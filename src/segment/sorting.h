#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ogham {

/// An item's number with a sort key, as one 128-bit integer that SIMD instructions can sort. Items
/// order by key, then by tie-break, then by number.
struct alignas(16) KeyedItem {
  std::uint32_t number = 0;
  std::uint32_t tie_break = 0;
  std::uint64_t key = 0;

  bool ties_with(const KeyedItem& other) const {
    return key == other.key && tie_break == other.tie_break;
  }
};

void sort_items(std::span<KeyedItem> items);

struct SortedStrings {
  std::vector<std::string_view> strings;  // In byte order.
  std::vector<std::uint32_t> ranks;       // Where each of the given strings went.
};

SortedStrings sort_strings(std::span<const std::string_view> strings);

}  // namespace ogham
