#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/record_block.h"
#include "vector/rows.h"
#include "vector/vector.h"

// Gives cells a column's type. A `column` that is null stands for a field that the block lacks.

namespace ogham {

/// What becomes of a cell with several values. These are Druid's multiValueHandling.
enum class ListOrder : std::uint8_t { kAsGiven, kSorted, kSortedSet };

/// A flat STRING vector, or a multi-value one if any cell has several values.
Vector read_strings(RecordBlock& block, const CellColumn* column, Rows rows, ListOrder order);

/// A LONG, FLOAT or DOUBLE vector. A value that is not such a number becomes NULL, a fraction in a
/// LONG is cut, and either flags its row.
Vector read_numbers(RecordBlock& block, const CellColumn* column, Rows rows, Type type);

/// A vector of any type but a state, and never a multi-value one. A single value becomes an array
/// of one. What the type cannot hold becomes NULL, and flags its row.
Vector read_values(RecordBlock& block, const CellColumn* column, Rows rows, Type type);

/// The text of a cell that is neither NULL nor a list. That of a nested one is its JSON.
std::string format_cell(Cell cell);

/// A cell of any kind as messages show it.
std::string describe_cell(Cell cell);

/// For a cell that is left unsplit, being past limits.cell_values.
std::string too_many_values_warning();

/// Without the spaces and tabs around it.
inline std::string_view trim_spaces(std::string_view text) {
  const auto is_space = [](char character) { return character == ' ' || character == '\t'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// NULL, or text of nothing but spaces: no value, where a number or a time is wanted.
inline bool is_blank(Cell cell) {
  return cell.kind() == Cell::Kind::kNull ||
         (cell.kind() == Cell::Kind::kText && trim_spaces(cell.text()).empty());
}

}  // namespace ogham
