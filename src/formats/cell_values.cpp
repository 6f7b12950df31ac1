#include "formats/cell_values.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.h"
#include "base/number_text.h"
#include "formats/input_format.h"
#include "formats/marked_number.h"
#include "formats/nested_cells.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

using Kind = Cell::Kind;

/// Empty for NULL, which therefore sorts first.
using Text = std::optional<std::string_view>;

[[gnu::noinline]] std::string_view formatted(Cell cell, StringHeap& heap) {
  return heap.add(format_cell(cell));
}

Text text_of(Cell cell, StringHeap& heap) {
  if (cell.kind() == Kind::kText) return cell.text();
  if (cell.kind() == Kind::kNull) return std::nullopt;
  return formatted(cell, heap);
}

template <typename TextAt>
Vector make_strings(std::size_t count, const RecordBlock& block, const TextAt& text_at,
                    Type type = kStringType) {
  Vector vector = Vector::flat(type, count);
  vector.retain(block.heap);
  const std::span<std::string_view> texts = vector.mutable_values<std::string_view>();
  std::span<std::uint8_t> nulls;
  for (std::size_t i = 0; i < count; ++i) {
    const Text text = text_at(i);
    texts[i] = text.value_or(std::string_view());
    if (text) continue;
    if (nulls.empty()) nulls = vector.mutable_nulls();
    nulls[i] = 1;
  }
  return vector;
}

/// An array within a multi-value string is written as Druid writes it: [3, [a, null]].
std::string inner_text(Nested value) {
  if (value.kind() == Nested::Kind::kString) return value.as_string();
  if (!value.is_array()) return to_json(value);
  return fmt::format("[{}]", fmt::join(value.items() | std::views::transform(inner_text), ", "));
}

bool has_several_values(Cell cell) {
  return cell.kind() == Kind::kList ||
         (cell.kind() == Kind::kNested && Nested(cell.packed()).is_array());
}

void append_texts(Cell cell, RecordBlock& block, std::size_t row, std::vector<Text>& texts) {
  if (cell.kind() == Kind::kList) {
    for (const Cell item : cell.items(block.list_items))
      texts.push_back(text_of(item, *block.heap));
  } else if (has_several_values(cell) &&
             std::cmp_less_equal(std::ranges::distance(Nested(cell.packed())),
                                 limits().cell_values)) {
    for (const Nested item : Nested(cell.packed()))
      texts.push_back(item.is_null() ? Text() : block.heap->add(inner_text(item)));
  } else {
    if (has_several_values(cell)) block.flag(block.rows[row], too_many_values_warning());
    texts.push_back(text_of(cell, *block.heap));
  }
}

Vector read_lists(RecordBlock& block, const CellColumn& column, Rows rows, ListOrder order) {
  std::vector<Text> texts;
  std::vector<std::uint32_t> offsets = {0};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    append_texts(column.cells[rows[i]], block, rows[i], texts);
    if (texts.size() == offsets.back()) texts.emplace_back();

    const auto first = texts.begin() + offsets.back();
    if (order != ListOrder::kAsGiven) std::sort(first, texts.end());
    if (order == ListOrder::kSortedSet) texts.erase(std::unique(first, texts.end()), texts.end());
    offsets.push_back(static_cast<std::uint32_t>(texts.size()));
  }
  Vector elements = make_strings(texts.size(), block, [&](std::size_t i) { return texts[i]; });
  return texts.size() == rows.size() ? elements : Vector::list(kStringType, offsets, elements);
}

/// A cell as a number, and what was lost on the way, if anything.
template <typename T>
struct Converted {
  std::optional<T> value;
  std::string_view loss;
};

constexpr std::string_view kNotANumber = "is not a number, and is stored as NULL";
constexpr std::string_view kTooLarge = "is too large for the column's type, and is stored as NULL";

Converted<double> to_double(Cell cell) {
  if (cell.kind() == Kind::kReal) return {.value = cell.real()};
  if (cell.kind() == Kind::kInteger || cell.kind() == Kind::kBoolean) {
    return {.value = static_cast<double>(cell.integer())};
  }
  if (is_blank(cell)) return {};
  if (cell.kind() != Kind::kText) return {.loss = kNotANumber};
  const std::optional<double> value = parse_double(trim_spaces(cell.text()));
  return {.value = value, .loss = value ? "" : kNotANumber};
}

Converted<double> to_float(Cell cell) {
  const Converted<double> wide = to_double(cell);
  if (!wide.value) return wide;
  const auto narrow = static_cast<float>(*wide.value);
  if (std::isinf(narrow) && !std::isinf(*wide.value)) return {.loss = kTooLarge};
  return {.value = narrow};
}

Converted<std::int64_t> to_long(Cell cell) {
  if (cell.kind() == Kind::kInteger) return {.value = cell.integer()};
  if (cell.kind() == Kind::kText) {
    if (const auto value = parse_long(trim_spaces(cell.text()))) return {.value = value};
  }
  const Converted<double> real = to_double(cell);
  if (!real.value) return {.loss = real.loss};
  if (std::isnan(*real.value)) return {.loss = kNotANumber};
  if (std::abs(*real.value) >= 0x1p63) return {.loss = kTooLarge};

  const auto whole = static_cast<std::int64_t>(*real.value);
  if (std::abs(*real.value) > 0x1p53) return {.value = whole, .loss = "may have lost digits"};
  const bool exact = static_cast<double>(whole) == *real.value;
  return {.value = whole, .loss = exact ? "" : "is stored without its fraction"};
}

void flag_loss(RecordBlock& block, const CellColumn& column, std::size_t row, Cell cell,
               std::string_view loss) {
  block.flag(block.rows[row], fmt::format("{} in column \"{}\" {}", describe_cell(cell),
                                          excerpt(column.name), loss));
}

/// The value of a list that has at most one. Any other cell stays as it is.
Cell unwrap(Cell cell, const RecordBlock& block) {
  if (cell.kind() != Kind::kList) return cell;
  const std::span<const Cell> items = cell.items(block.list_items);
  if (items.empty()) return {};
  return items.size() == 1 ? items[0] : cell;
}

/// A number's text as programs write it. For other text, a cell that no conversion takes.
Cell without_marks(Cell cell, const CellColumn& column, RecordBlock& block) {
  if (column.decimal_mark == 0 || cell.kind() != Kind::kText || is_blank(cell)) return cell;
  const auto plain = plain_number(trim_spaces(cell.text()), column.decimal_mark);
  return plain ? Cell::of_text(block.heap->add(*plain)) : Cell::of_nested({});
}

template <typename T, Converted<T> (*Convert)(Cell)>
Vector convert_cells(RecordBlock& block, const CellColumn& column, Rows rows, Type type) {
  Vector vector = Vector::flat(type, rows.size());
  const std::span<T> values = vector.mutable_values<T>();
  std::span<std::uint8_t> nulls;
  const std::span<const Cell> cells = column.cells;
  const bool keeps_integers = type == kLongType;
  const bool keeps_reals = type == kDoubleType;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Cell given = cells[rows[i]];
    if (keeps_integers && given.kind() == Kind::kInteger) {
      values[i] = static_cast<T>(given.integer());
      continue;
    }
    if (keeps_reals && given.kind() == Kind::kReal) {
      values[i] = static_cast<T>(given.real());
      continue;
    }
    const Cell cell = unwrap(given, block);
    const Converted<T> converted = Convert(without_marks(cell, column, block));
    values[i] = converted.value.value_or(0);
    if (!converted.value) {
      if (nulls.empty()) nulls = vector.mutable_nulls();
      nulls[i] = 1;
    }
    if (!converted.loss.empty()) [[unlikely]] {
      flag_loss(block, column, rows[i], cell, converted.loss);
    }
  }
  return vector;
}

/// Returns what was lost, if anything.
std::string_view pack_element(Cell cell, Type type, NestedWriter& writer) {
  const auto pack = [&](const auto& converted) {
    if (converted.value) {
      writer.add(*converted.value);
    } else {
      writer.add_null();
    }
    return converted.loss;
  };
  if (type == kLongType) return pack(to_long(cell));
  if (type == kFloatType) return pack(to_float(cell));
  if (type == kDoubleType) return pack(to_double(cell));
  if (cell.kind() == Kind::kNull) return pack(Converted<std::string>());
  return pack(Converted<std::string>{.value = format_cell(cell)});
}

Vector read_arrays(RecordBlock& block, const CellColumn& column, Rows rows, Type type) {
  std::string packed;
  const auto array_at = [&](std::size_t i) -> Text {
    const Cell& cell = column.cells[rows[i]];
    if (cell.kind() == Kind::kNull) return std::nullopt;
    if (cell.kind() == Kind::kNested) {
      flag_loss(block, column, rows[i], cell, "is not a flat array, and is stored as NULL");
      return std::nullopt;
    }
    packed.clear();
    NestedWriter writer(packed);
    writer.begin_array();
    for (const Cell item :
         cell.kind() == Kind::kList ? cell.items(block.list_items) : std::span(&cell, 1)) {
      const std::string_view loss =
          pack_element(type.kind == TypeKind::kString ? item : without_marks(item, column, block),
                       type.element(), writer);
      if (!loss.empty()) flag_loss(block, column, rows[i], item, loss);
    }
    writer.end();
    return block.heap->add(packed);
  };
  return make_strings(rows.size(), block, array_at, type);
}

Vector read_json(RecordBlock& block, const CellColumn& column, Rows rows) {
  std::string packed;
  const auto json_at = [&](std::size_t i) -> Text {
    const Cell cell = column.cells[rows[i]];
    if (cell.kind() == Kind::kNull) return std::nullopt;
    if (cell.kind() == Kind::kNested) return cell.packed();
    packed.clear();
    NestedWriter writer(packed);
    pack_cell(cell, block, writer);
    return block.heap->add(packed);
  };
  return make_strings(rows.size(), block, json_at, kJsonType);
}

Vector read_single_strings(RecordBlock& block, const CellColumn& column, Rows rows) {
  return make_strings(rows.size(), block, [&](std::size_t i) -> Text {
    const Cell cell = unwrap(column.cells[rows[i]], block);
    if (cell.kind() != Kind::kList) return text_of(cell, *block.heap);
    flag_loss(block, column, rows[i], cell, "is not a single value, and is stored as NULL");
    return std::nullopt;
  });
}

}  // namespace

Vector read_strings(RecordBlock& block, const CellColumn* column, Rows rows, ListOrder order) {
  if (column == nullptr) return Vector::constant(kStringType, {}, rows.size());
  const std::span<const Cell> cells = column->cells;
  if (std::ranges::any_of(cells, [](Cell cell) { return has_several_values(cell); })) {
    return read_lists(block, *column, rows, order);
  }
  StringHeap& heap = *block.heap;
  return make_strings(rows.size(), block,
                      [=, &heap](std::size_t i) { return text_of(cells[rows[i]], heap); });
}

Vector read_numbers(RecordBlock& block, const CellColumn* column, Rows rows, Type type) {
  if (column == nullptr) return Vector::constant(type, {}, rows.size());
  if (type == kLongType) return convert_cells<std::int64_t, to_long>(block, *column, rows, type);
  if (type == kFloatType) return convert_cells<double, to_float>(block, *column, rows, type);
  return convert_cells<double, to_double>(block, *column, rows, type);
}

Vector read_values(RecordBlock& block, const CellColumn* column, Rows rows, Type type) {
  if (column == nullptr) return Vector::constant(type, {}, rows.size());
  if (type.is_array()) return read_arrays(block, *column, rows, type);
  if (type == kJsonType) return read_json(block, *column, rows);
  if (type == kStringType) return read_single_strings(block, *column, rows);
  return read_numbers(block, column, rows, type);
}

std::string format_cell(Cell cell) {
  if (cell.kind() == Kind::kNested) return to_json(Nested(cell.packed()));
  if (cell.kind() == Kind::kInteger) return std::to_string(cell.integer());
  if (cell.kind() == Kind::kReal) return format_double(cell.real());
  if (cell.kind() == Kind::kBoolean) return cell.integer() != 0 ? "true" : "false";
  return std::string(cell.text());
}

std::string too_many_values_warning() {
  return fmt::format("a field has more than {} values (limits.cell_values), and is kept whole",
                     limits().cell_values);
}

std::string describe_cell(Cell cell) {
  if (cell.kind() == Kind::kNull) return "NULL";
  if (cell.kind() == Kind::kList) return "a list";
  if (cell.kind() == Kind::kText) return fmt::format("\"{}\"", excerpt(cell.text()));
  return excerpt(format_cell(cell));
}

}  // namespace ogham
