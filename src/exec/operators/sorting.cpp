#include "exec/operators/sorting.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "vector/order.h"

namespace ogham {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

// A prefix is a word that orders like its value wherever two prefixes differ.

std::uint64_t prefix_of(std::int64_t value) {
  return static_cast<std::uint64_t>(value) ^ kSignBit;
}

std::uint64_t prefix_of(double value) {
  if (std::isnan(value)) return std::numeric_limits<std::uint64_t>::max();
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return (bits & kSignBit) != 0 ? ~bits : bits ^ kSignBit;
}

std::uint64_t prefix_of(std::string_view value) {
  std::uint64_t bytes = 0;
  value.copy(reinterpret_cast<char*>(&bytes), sizeof bytes);
  return std::byteswap(bytes);
}

struct Item {
  std::uint64_t prefix = 0;
  std::uint32_t row = 0;
};

std::vector<Item> make_items(const Vector& column, SortKey key) {
  std::vector<Item> items(column.size());
  for (std::uint32_t row = 0; row < items.size(); ++row) items[row].row = row;
  if (column.is_multi_value()) return items;

  const std::uint64_t flip = key.descending ? ~std::uint64_t{0} : 0;
  with_storage(column.type(), [&]<typename T> {
    const std::span<const T> values = column.values<T>();
    for (Item& item : items) item.prefix = prefix_of(values[item.row]) ^ flip;
  });
  for (std::size_t row = 0; row < column.nulls().size(); ++row) {
    if (column.nulls()[row] != 0) items[row].prefix = key.nulls_first ? 0 : ~std::uint64_t{0};
  }
  return items;
}

/// One row of a flat vector, or of a list of flat values.
struct Place {
  const Vector& column;
  std::uint32_t row;

  bool is_null() const { return !column.nulls().empty() && column.nulls()[row] != 0; }
  std::uint32_t value_count() const {
    return column.is_multi_value() ? column.offsets()[row + 1] - column.offsets()[row] : 1;
  }
  Place value(std::uint32_t i) const {
    return column.is_multi_value() ? Place{column.elements(), column.offsets()[row] + i} : *this;
  }
};

int compare_flat(Place a, Place b, SortKey key) {
  if (a.is_null() || b.is_null()) {
    const int order = static_cast<int>(a.is_null()) - static_cast<int>(b.is_null());
    return key.nulls_first ? -order : order;
  }
  const int order = with_storage(a.column.type(), [&]<typename T> {
    return compare_values(a.column.values<T>()[a.row], b.column.values<T>()[b.row]);
  });
  return key.descending ? -order : order;
}

/// Multi-value rows compare value by value, and then the shorter is the lesser.
int compare_places(Place a, Place b, SortKey key) {
  if (!a.column.is_multi_value() && !b.column.is_multi_value()) return compare_flat(a, b, key);
  const std::int64_t a_size = a.value_count();
  const std::int64_t b_size = b.value_count();
  for (std::uint32_t i = 0; i < std::min(a_size, b_size); ++i) {
    if (const int order = compare_flat(a.value(i), b.value(i), key); order != 0) return order;
  }
  return key.descending ? compare_values(b_size, a_size) : compare_values(a_size, b_size);
}

/// Sorts in pieces, between which a long sort can be stopped.
template <typename Less>
void sort_items(std::span<Item> items, const Less& less, const Cancellation& cancellation) {
  constexpr std::size_t kPieceItems = std::size_t{1} << 20;
  cancellation.check();
  if (items.size() <= kPieceItems) {
    std::sort(items.begin(), items.end(), less);
    return;
  }
  const std::size_t half = items.size() / 2;
  std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(half), items.end(),
                   less);
  sort_items(items.first(half), less, cancellation);
  sort_items(items.subspan(half), less, cancellation);
}

}  // namespace

int compare_rows(const Batch& left, std::uint32_t a, const Batch& right, std::uint32_t b,
                 std::span<const SortKey> keys) {
  for (const SortKey key : keys) {
    const int order =
        compare_places({left.columns[key.column], a}, {right.columns[key.column], b}, key);
    if (order != 0) return order;
  }
  return 0;
}

std::vector<std::uint32_t> sorted_order(const Batch& rows, std::span<const SortKey> keys,
                                        std::size_t limit, const Cancellation& cancellation) {
  const auto less = [&](const Item& a, const Item& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    const int order = compare_rows(rows, a.row, rows, b.row, keys);
    return order != 0 ? order < 0 : a.row < b.row;
  };
  std::vector<Item> items = make_items(rows.columns[keys[0].column], keys[0]);
  if (limit < items.size()) {
    std::nth_element(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(limit), items.end(),
                     less);
    items.resize(limit);
  }
  sort_items(items, less, cancellation);

  std::vector<std::uint32_t> order(items.size());
  std::ranges::transform(items, order.begin(), &Item::row);
  return order;
}

bool rows_tie(const Batch& rows, std::span<const SortKey> keys, std::uint32_t a, std::uint32_t b) {
  return compare_rows(rows, a, rows, b, keys) == 0;
}

}  // namespace ogham
