#include "formats/nested_cells.h"

#include <algorithm>
#include <vector>

#include "base/limits.h"
#include "formats/input_format.h"

namespace ogham {

using Kind = Cell::Kind;

void pack_cell(Cell cell, const RecordBlock& block, NestedWriter& writer) {
  switch (cell.kind()) {
    case Kind::kNull:
      writer.add_null();
      break;
    case Kind::kText:
      writer.add(cell.text());
      break;
    case Kind::kInteger:
      writer.add(cell.integer());
      break;
    case Kind::kReal:
      writer.add(cell.real());
      break;
    case Kind::kBoolean:
      writer.add_boolean(cell.integer() != 0);
      break;
    case Kind::kList:
      writer.begin_array();
      for (const Cell item : cell.items(block.list_items)) pack_cell(item, block, writer);
      writer.end();
      break;
    case Kind::kNested:
      writer.add(Nested(cell.packed()));
      break;
  }
}

Cell unpack_cell(Nested value, RecordBlock& block) {
  switch (value.kind()) {
    case Nested::Kind::kNull:
      return {};
    case Nested::Kind::kBoolean:
      return Cell::of_boolean(value.as_long() != 0);
    case Nested::Kind::kLong:
      return Cell::of_integer(value.as_long());
    case Nested::Kind::kDouble:
      return Cell::of_real(value.as_double());
    case Nested::Kind::kString:
      return Cell::of_text(block.heap->add(value.as_string()));
    case Nested::Kind::kArray:
    case Nested::Kind::kObject:
      break;
  }
  const std::vector<Nested> items = value.is_array() ? value.items() : std::vector<Nested>();
  const auto has_parts = [](Nested item) { return item.is_array() || item.is_object(); };
  if (value.is_object() || items.size() > limits().cell_values ||
      std::ranges::any_of(items, has_parts))
    return Cell::of_nested(block.heap->add(value.bytes()));

  const std::size_t first = block.list_items.size();
  for (const Nested item : items) block.list_items.push_back(unpack_cell(item, block));
  return Cell::of_list(first, items.size());
}

Type type_of(Cell cell, const RecordBlock& block) {
  switch (cell.kind()) {
    case Kind::kNull:
      return kNullType;
    case Kind::kText:
      return kStringType;
    case Kind::kInteger:
    case Kind::kBoolean:
      return kLongType;
    case Kind::kReal:
      return kDoubleType;
    case Kind::kNested:
      return kJsonType;
    case Kind::kList:
      break;
  }
  Type element = kLongType;
  for (const Cell item : cell.items(block.list_items))
    element = widen(element, type_of(item, block));
  return element.array();
}

Type type_of(const CellColumn& column, Rows rows, const RecordBlock& block) {
  Type type = kNullType;
  Kind last = Kind::kNull;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Cell cell = column.cells[rows[i]];
    if (cell.kind() == last && last != Kind::kList) continue;
    last = cell.kind();
    type = widen(type, type_of(cell, block));
  }
  return type;
}

}  // namespace ogham
