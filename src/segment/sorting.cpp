#include "segment/sorting.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include <hwy/contrib/sort/vqsort.h>

#include "segment/bytes.h"

namespace ogham {
namespace {

// How much of a string one pass sorts by. The last byte of the tie-break says how many of them the
// string has, so that it comes before itself followed by zero bytes.
constexpr std::size_t kBytesPerPass = 11;

constexpr std::size_t kPrefetchDistance = 16;

/// Strings that are equal up to `depth`.
struct Tie {
  std::span<KeyedItem> items;
  std::size_t depth = 0;
};

void set_key(KeyedItem& item, std::string_view rest) {
  std::array<char, kBytesPerPass + 1> bytes{};
  if (rest.size() >= kBytesPerPass) {
    std::memcpy(bytes.data(), rest.data(), kBytesPerPass);
  } else {
    rest.copy(bytes.data(), rest.size());
  }
  const auto length = static_cast<std::uint32_t>(std::min(rest.size(), kBytesPerPass));
  item.key = std::byteswap(load_word<std::uint64_t>(bytes.data()));
  item.tie_break = std::byteswap(load_word<std::uint32_t>(&bytes[8])) | length;
}

void sort_tie(std::span<const std::string_view> strings, Tie tie, std::vector<Tie>& deeper) {
  const std::span<KeyedItem> items = tie.items;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i + kPrefetchDistance < items.size()) {
      __builtin_prefetch(strings[items[i + kPrefetchDistance].number].data() + tie.depth);
    }
    set_key(items[i], strings[items[i].number].substr(tie.depth));
  }
  sort_items(items);
  for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && items[end].ties_with(items[first])) ++end;
    const bool may_go_on = (items[first].tie_break & 0xFF) == kBytesPerPass;
    if (end - first > 1 && may_go_on) {
      deeper.push_back(
          {.items = items.subspan(first, end - first), .depth = tie.depth + kBytesPerPass});
    }
  }
}

}  // namespace

void sort_items(std::span<KeyedItem> items) {
  static_assert(sizeof(KeyedItem) == sizeof(hwy::uint128_t));
  const auto as_integer = [](const KeyedItem& item) { return std::bit_cast<__uint128_t>(item); };
  if (std::ranges::is_sorted(items, {}, as_integer)) return;
  if (items.size() < 8) {
    std::ranges::sort(items, {}, as_integer);
  } else {
    hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(items.data()), items.size(),
                hwy::SortAscending());
  }
}

SortedStrings sort_strings(std::span<const std::string_view> strings) {
  std::vector<KeyedItem> items(strings.size());
  for (std::uint32_t number = 0; number < items.size(); ++number) items[number].number = number;
  for (std::vector<Tie> ties = {{.items = items}}; !ties.empty();) {
    const Tie tie = ties.back();
    ties.pop_back();
    sort_tie(strings, tie, ties);
  }

  SortedStrings sorted{.strings = std::vector<std::string_view>(items.size()),
                       .ranks = std::vector<std::uint32_t>(items.size())};
  for (std::uint32_t rank = 0; rank < items.size(); ++rank) {
    sorted.strings[rank] = strings[items[rank].number];
    sorted.ranks[items[rank].number] = rank;
  }
  return sorted;
}

}  // namespace ogham
