#include "exec/operators/compare_rows.h"

#include <algorithm>

#include "vector/kernels.h"
#include "vector/order.h"

namespace ogham {
namespace {

/// One row of a flat vector, or of a list of flat values.
struct Place {
  const Vector& column;
  std::uint32_t row;

  bool is_null() const { return is_null_at(column, row); }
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

void flag_changes(const Vector& column, SortKey key, std::span<std::uint8_t> flags) {
  if (column.is_multi_value() || !column.nulls().empty()) {
    for (std::uint32_t row = 1; row < flags.size(); ++row) {
      flags[row] |= compare_places({column, row - 1}, {column, row}, key) != 0;
    }
    return;
  }
  with_storage(column.type(), [&]<typename T> {
    const std::span<const T> values = column.values<T>();
    for (std::size_t row = 1; row < flags.size(); ++row) {
      flags[row] |= compare_values(values[row - 1], values[row]) != 0;
    }
  });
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

std::vector<std::uint32_t> list_changes(const Batch& rows, std::span<const SortKey> keys) {
  std::vector<std::uint8_t> flags(rows.rows);
  if (!flags.empty()) flags[0] = 1;
  for (const SortKey key : keys) flag_changes(rows.columns[key.column], key, flags);
  return list_flags(flags, 1);
}

}  // namespace ogham
