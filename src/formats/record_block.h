#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/row_problem.h"
#include "vector/string_heap.h"
#include "vector/type.h"

namespace ogham {

/// One field of one record, as the file has it: no column type has been applied yet.
class Cell {
 public:
  enum class Kind : std::uint8_t {
    kNull,
    kText,  // Valid UTF-8.
    kInteger,
    kReal,
    kBoolean,
    kList,    // Of cells of the kinds above, in RecordBlock::list_items.
    kNested,  // An object, or an array that is no such list, as vector/nested.h packs it.
  };

  Cell() = default;

  static Cell of_text(std::string_view text) {
    return {Kind::kText, std::bit_cast<std::uint64_t>(text.data()), text.size()};
  }
  static Cell of_integer(std::int64_t value) {
    return {Kind::kInteger, static_cast<std::uint64_t>(value), 0};
  }
  static Cell of_real(double value) {
    return {Kind::kReal, std::bit_cast<std::uint64_t>(value), 0};
  }
  static Cell of_boolean(bool value) { return {Kind::kBoolean, value ? 1U : 0U, 0}; }
  static Cell of_list(std::size_t first_item, std::size_t items) {
    return {Kind::kList, first_item, items};
  }
  static Cell of_nested(std::string_view packed) {
    return {Kind::kNested, std::bit_cast<std::uint64_t>(packed.data()), packed.size()};
  }

  Kind kind() const { return kind_; }
  std::string_view text() const { return {std::bit_cast<const char*>(word_), size_}; }
  std::string_view packed() const { return text(); }
  /// Also 1 or 0 for a boolean.
  std::int64_t integer() const { return static_cast<std::int64_t>(word_); }
  double real() const { return std::bit_cast<double>(word_); }
  std::span<const Cell> items(std::span<const Cell> list_items) const {
    return list_items.subspan(word_, size_);
  }

 private:
  Cell(Kind kind, std::uint64_t word, std::size_t size)
      : word_(word), size_(static_cast<std::uint32_t>(size)), kind_(kind) {}

  std::uint64_t word_ = 0;
  std::uint32_t size_ = 0;
  Kind kind_ = Kind::kNull;
};

struct CellColumn {
  std::string name;
  std::vector<Cell> cells;
  bool is_discoverable = true;  // Otherwise it is stored only if the spec names it.
  /// TIMESTAMP or FLOAT if the file says that the numbers are milliseconds or floats.
  Type file_type;
  char decimal_mark = 0;  // As in DelimitedFormat.

  /// For parsers. Rows that are passed over are NULL.
  void set(std::size_t row, Cell cell) {
    if (row >= cells.size()) cells.resize((4 * row) + 16);
    cells[row] = cell;
  }
};

/// Where a record is in its block.
struct RecordPlace {
  std::size_t line = 0;  // Counted from 0.
  std::string_view text;
  bool flawed = false;  // Kept, though something was wrong with it.
  bool listed = false;  // Among the block's problems.
};

/// The records of some consecutive lines of one file, by column. For one thread at a time.
struct RecordBlock {
  /// Enough to show what is wrong; the counts go on.
  std::size_t problems_max = 100;
  /// Every row has a cell for every key, so keys that are really data would take memory without
  /// end.
  std::size_t cells_max = 8'000'000;
  /// A message is whole, so a record that never ends spoils no more than the rest of it.
  bool holds_messages = false;

  std::vector<RecordPlace> rows;
  std::vector<CellColumn> columns;  // In the order first seen, each with a cell for every row.
  std::vector<Cell> list_items;
  /// Holds the text of every cell, and whatever else users of the block care to add.
  std::shared_ptr<StringHeap> heap = std::make_shared<StringHeap>();

  std::size_t lines = 0;
  std::size_t rejected = 0;  // Records that could not be read, or that a user of the block refused.
  std::size_t blank = 0;     // Records of nothing but delimiters, which are not among the rows.
  std::vector<RowProblem> problems;  // Without their file, and with lines counted as in `rows`.
  std::optional<RowProblem> fatal;   // Why the rest of the file cannot be read.
  std::size_t last_found = 0;

  /// Null if no record here has that field. Fastest when columns are asked for in their order.
  const CellColumn* find_column(std::string_view name);

  void reject(const RecordPlace& record, std::string cause);
  /// For a record that takes up the rest of its text.
  void reject_unfinished(const RecordPlace& record, std::string cause);
  /// Notes a problem with a row that is kept.
  void flag(RecordPlace& row, std::string cause);
  /// Forgets that, for a row that is not kept after all.
  void unflag(RecordPlace& row);

  /// Sets `fatal` if the rows so far have too many different fields.
  void check_width();
};

}  // namespace ogham
