#include "formats/arrow/cells.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <arrow/util/ree_util.h>
#include <fmt/ranges.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/number_text.h"
#include "formats/cell_values.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

using Id = arrow::Type;

// A double gives back any decimal of so many digits.
constexpr std::size_t kDigitsInDouble = 15;
constexpr std::int64_t kUnscaledInDoubleMax = 999'999'999'999'999;

/// One value of an array.
struct Slot {
  const arrow::Array* array;
  std::int64_t index;

  Id::type id() const { return array->type_id(); }
  template <typename Array>
  const Array& as() const {
    return static_cast<const Array&>(*array);
  }
  template <typename T>
  T number() const {
    return array->data()->GetValues<T>(1)[index];
  }
  template <typename DataType>
  const DataType& type() const {
    return static_cast<const DataType&>(*array->type());
  }
};

bool is_uuid(Slot slot) {
  return slot.id() == Id::EXTENSION &&
         slot.type<arrow::ExtensionType>().extension_name() == "arrow.uuid";
}

/// Looks through dictionaries, runs, unions and extensions.
Slot resolve(Slot slot) {
  if (slot.array->null_bitmap_data() != nullptr && slot.array->IsNull(slot.index)) return slot;
  switch (slot.id()) {
    case Id::DICTIONARY: {
      const auto& array = slot.as<arrow::DictionaryArray>();
      return resolve({array.dictionary().get(), array.GetValueIndex(slot.index)});
    }
    case Id::RUN_END_ENCODED: {
      const arrow::ArraySpan span(*slot.array->data());
      return resolve({slot.as<arrow::RunEndEncodedArray>().values().get(),
                      arrow::ree_util::FindPhysicalIndex(span, slot.index, span.offset)});
    }
    case Id::SPARSE_UNION:
    case Id::DENSE_UNION: {
      const auto& array = slot.as<arrow::UnionArray>();
      const bool is_dense = slot.id() == Id::DENSE_UNION;
      return resolve(
          {array.field(array.child_id(slot.index)).get(),
           is_dense ? slot.as<arrow::DenseUnionArray>().value_offset(slot.index) : slot.index});
    }
    case Id::EXTENSION:
      if (is_uuid(slot)) return slot;
      return resolve({slot.as<arrow::ExtensionArray>().storage().get(), slot.index});
    default:
      return slot;
  }
}

Cell millis_of(std::int64_t count, std::int64_t millis_each) {
  return Cell::of_integer(saturate(WideMillis{count} * millis_each));
}

Cell millis_of(std::int64_t count, arrow::TimeUnit::type unit) {
  if (unit == arrow::TimeUnit::SECOND) return millis_of(count, kMillisPerSecond);
  if (unit == arrow::TimeUnit::MILLI) return Cell::of_integer(count);
  return Cell::of_integer(floor_div(count, unit == arrow::TimeUnit::MICRO ? 1000 : 1'000'000));
}

std::size_t count_digits(std::string_view digits) {
  const std::size_t first = digits.find_first_of("123456789");
  return first == std::string::npos ? 0 : digits.find_last_not_of('0') + 1 - first;
}

Type type_in_file(const arrow::DataType& type) {
  if (type.id() == Id::DICTIONARY) {
    return type_in_file(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  if (type.id() == Id::TIMESTAMP || type.id() == Id::DATE32 || type.id() == Id::DATE64) {
    return kTimestampType;
  }
  return type.id() == Id::FLOAT || type.id() == Id::HALF_FLOAT ? kFloatType : kNullType;
}

/// Reads the values of one column.
class CellReader {
 public:
  CellReader(std::string_view column, bool binary_as_string, RecordBlock& block)
      : column_(column), binary_as_string_(binary_as_string), block_(block) {}

  Cell read(const arrow::Array& array, std::int64_t row) {
    row_ = row;
    const Slot slot = resolve({&array, row});
    if (!arrow::is_nested(slot.id())) return scalar(slot);
    packed_.clear();
    NestedWriter writer(packed_);
    pack(slot, 0, writer);
    return unpack_cell(Nested(packed_), block_);
  }

 private:
  Cell scalar(Slot slot) {
    if (slot.array->IsNull(slot.index)) return {};
    switch (slot.id()) {
      case Id::BOOL:
        return Cell::of_boolean(slot.as<arrow::BooleanArray>().Value(slot.index));
      case Id::INT8:
        return Cell::of_integer(slot.number<std::int8_t>());
      case Id::INT16:
        return Cell::of_integer(slot.number<std::int16_t>());
      case Id::INT32:
        return Cell::of_integer(slot.number<std::int32_t>());
      case Id::INT64:
      case Id::DATE64:
        return Cell::of_integer(slot.number<std::int64_t>());
      case Id::UINT8:
        return Cell::of_integer(slot.number<std::uint8_t>());
      case Id::UINT16:
        return Cell::of_integer(slot.number<std::uint16_t>());
      case Id::UINT32:
        return Cell::of_integer(slot.number<std::uint32_t>());
      case Id::UINT64:
        return slot.number<std::int64_t>() >= 0
                   ? Cell::of_integer(slot.number<std::int64_t>())
                   : text(std::to_string(slot.number<std::uint64_t>()));
      case Id::HALF_FLOAT:
        return Cell::of_real(
            arrow::util::Float16::FromBits(slot.number<std::uint16_t>()).ToDouble());
      case Id::FLOAT:
        return Cell::of_real(slot.number<float>());
      case Id::DOUBLE:
        return Cell::of_real(slot.number<double>());
      case Id::DECIMAL32:
        return decimal<arrow::Decimal32>(slot);
      case Id::DECIMAL64:
        return decimal<arrow::Decimal64>(slot);
      case Id::DECIMAL128:
        return decimal<arrow::Decimal128>(slot);
      case Id::DECIMAL256:
        return decimal<arrow::Decimal256>(slot);
      case Id::DATE32:
        return millis_of(slot.number<std::int32_t>(), kMillisPerDay);
      case Id::TIMESTAMP:
        return millis_of(slot.number<std::int64_t>(), slot.type<arrow::TimestampType>().unit());
      case Id::TIME32:
        return millis_of(slot.number<std::int32_t>(), slot.type<arrow::TimeType>().unit());
      case Id::TIME64:
        return millis_of(slot.number<std::int64_t>(), slot.type<arrow::TimeType>().unit());
      case Id::DURATION:
        return millis_of(slot.number<std::int64_t>(), slot.type<arrow::DurationType>().unit());
      default:
        return is_uuid(slot) ? uuid(slot) : text_or_binary(slot);
    }
  }

  Cell text_or_binary(Slot slot) {
    const std::string_view bytes = bytes_of(slot);
    if (arrow::is_string(slot.id()) || slot.id() == Id::STRING_VIEW) return text(bytes);
    if (!binary_as_string_) return text(arrow::util::base64_encode(bytes));
    if (is_valid_utf8(bytes)) return text(bytes);
    flag("bytes that are not UTF-8");
    return {};
  }

  std::string_view bytes_of(Slot slot) const {
    if (arrow::is_binary_like(slot.id())) return slot.as<arrow::BinaryArray>().GetView(slot.index);
    if (arrow::is_large_binary_like(slot.id())) {
      return slot.as<arrow::LargeBinaryArray>().GetView(slot.index);
    }
    if (arrow::is_binary_view_like(slot.id())) {
      return slot.as<arrow::BinaryViewArray>().GetView(slot.index);
    }
    if (slot.id() == Id::FIXED_SIZE_BINARY) {
      return slot.as<arrow::FixedSizeBinaryArray>().GetView(slot.index);
    }
    fail(ErrorKind::kUnsupported, "Column \"{}\" has values of the type {}, which Ogham lacks.",
         excerpt(column_), slot.array->type()->ToString());
  }

  Cell uuid(Slot slot) {
    const Slot storage = {slot.as<arrow::ExtensionArray>().storage().get(), slot.index};
    const std::string hex =
        fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(bytes_of(storage))), ""));
    return text(fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                            hex.substr(16, 4), hex.substr(20)));
  }

  /// A number if that keeps every digit, and otherwise the digits.
  template <typename Decimal>
  Cell decimal(Slot slot) {
    const Decimal value(slot.as<arrow::FixedSizeBinaryArray>().GetValue(slot.index));
    const std::int32_t scale = slot.type<arrow::DecimalType>().scale();
    const std::string digits = value.ToIntegerString();
    const std::optional<std::int64_t> unscaled = parse_long(digits);
    if (scale == 0) return unscaled ? Cell::of_integer(*unscaled) : text(digits);
    if (unscaled && *unscaled <= kUnscaledInDoubleMax && *unscaled >= -kUnscaledInDoubleMax &&
        scale > 0 && std::cmp_less_equal(scale, kDigitsInDouble)) {
      return Cell::of_real(static_cast<double>(*unscaled) / std::pow(10.0, scale));
    }
    const std::string written = value.ToString(scale);
    const std::optional<double> real = parse_double(written);
    return real && count_digits(digits) <= kDigitsInDouble ? Cell::of_real(*real) : text(written);
  }

  void pack(Slot slot, std::size_t depth, NestedWriter& writer) {
    if (!arrow::is_nested(slot.id()) || slot.array->IsNull(slot.index)) {
      pack_cell(scalar(slot), block_, writer);
    } else if (depth == kNestingMax) {
      flag("a value that is nested too deep");
      writer.add_null();
    } else if (slot.id() == Id::STRUCT || slot.id() == Id::MAP) {
      pack_object(members_of(slot), depth, writer);
    } else if (slot.id() == Id::LIST) {
      pack_list<arrow::ListArray>(slot, depth, writer);
    } else if (slot.id() == Id::LARGE_LIST) {
      pack_list<arrow::LargeListArray>(slot, depth, writer);
    } else if (slot.id() == Id::LIST_VIEW) {
      pack_list<arrow::ListViewArray>(slot, depth, writer);
    } else if (slot.id() == Id::LARGE_LIST_VIEW) {
      pack_list<arrow::LargeListViewArray>(slot, depth, writer);
    } else {
      ensure(slot.id() == Id::FIXED_SIZE_LIST, "every nested type of Arrow is known");
      pack_list<arrow::FixedSizeListArray>(slot, depth, writer);
    }
  }

  template <typename List>
  void pack_list(Slot slot, std::size_t depth, NestedWriter& writer) {
    const List& list = slot.as<List>();
    const std::int64_t first = list.value_offset(slot.index);
    writer.begin_array();
    for (std::int64_t item = 0; item < list.value_length(slot.index); ++item) {
      pack(resolve({list.values().get(), first + item}), depth + 1, writer);
    }
    writer.end();
  }

  using Members = std::vector<std::pair<std::string, Slot>>;

  Members members_of(Slot slot) {
    Members members;
    if (slot.id() == Id::STRUCT) {
      const auto& record = slot.as<arrow::StructArray>();
      for (int field = 0; field < record.num_fields(); ++field) {
        members.emplace_back(record.type()->field(field)->name(),
                             Slot{record.field(field).get(), slot.index});
      }
      return members;
    }
    const auto& map = slot.as<arrow::MapArray>();
    const auto& entries = static_cast<const arrow::StructArray&>(*map.values());
    for (auto at = map.value_offset(slot.index); at < map.value_offset(slot.index + 1); ++at) {
      members.emplace_back(format_cell(scalar(resolve({entries.field(0).get(), at}))),
                           Slot{entries.field(1).get(), at});
    }
    return members;
  }

  /// Of a repeated key the last value counts, as in JSON.
  void pack_object(const Members& members, std::size_t depth, NestedWriter& writer) {
    std::unordered_map<std::string_view, Slot> last_values;
    for (const auto& [key, value] : members) last_values.insert_or_assign(key, value);
    writer.begin_object();
    for (const auto& member : members) {
      const auto last = last_values.extract(member.first);
      if (!last) continue;
      if (!is_valid_utf8(last.key())) fail(ErrorKind::kInvalidInput, "A key is not UTF-8.");
      writer.add(last.key());
      pack(resolve(last.mapped()), depth + 1, writer);
    }
    writer.end();
  }

  Cell text(std::string_view value) { return Cell::of_text(block_.heap->add(value)); }

  void flag(std::string_view what) {
    block_.flag(block_.rows[row_],
                fmt::format("column \"{}\" has {}, stored as NULL", excerpt(column_), what));
  }

  std::string_view column_;
  bool binary_as_string_;
  RecordBlock& block_;
  std::int64_t row_ = 0;
  std::string packed_;
};

template <typename Array, typename CellAt>
std::vector<Cell> cells_of(const arrow::Array& array, const CellAt& cell_at) {
  std::vector<Cell> cells(array.length());
  const bool has_nulls = array.null_count() > 0;
  for (std::int64_t row = 0; row < std::ssize(cells); ++row) {
    if (!has_nulls || array.IsValid(row))
      cells[row] = cell_at(static_cast<const Array&>(array), row);
  }
  return cells;
}

/// The strings of an array lie together, and are copied as one.
template <typename Array>
std::vector<Cell> cells_of_strings(const arrow::Array& array, StringHeap& heap) {
  if (array.length() == 0) return {};
  const auto& strings = static_cast<const Array&>(array);
  const std::string_view bytes =
      strings.value_data() ? std::string_view(*strings.value_data()) : std::string_view();
  const auto first = strings.value_offset(0);
  const std::string_view copy = heap.add(bytes.substr(first, strings.total_values_length()));
  return cells_of<Array>(array, [&](const Array& typed, std::int64_t row) {
    return Cell::of_text(copy.substr(typed.value_offset(row) - first, typed.value_length(row)));
  });
}

/// For the commonest types, which are not worth looking at for each value.
std::optional<std::vector<Cell>> read_plain_cells(const arrow::Array& array, StringHeap& heap) {
  const auto integer = [](const auto& typed, auto row) {
    return Cell::of_integer(typed.Value(row));
  };
  const auto real = [](const auto& typed, auto row) { return Cell::of_real(typed.Value(row)); };
  switch (array.type_id()) {
    case Id::INT32:
      return cells_of<arrow::Int32Array>(array, integer);
    case Id::INT64:
      return cells_of<arrow::Int64Array>(array, integer);
    case Id::FLOAT:
      return cells_of<arrow::FloatArray>(array, real);
    case Id::DOUBLE:
      return cells_of<arrow::DoubleArray>(array, real);
    case Id::STRING:
      return cells_of_strings<arrow::StringArray>(array, heap);
    case Id::LARGE_STRING:
      return cells_of_strings<arrow::LargeStringArray>(array, heap);
    default:
      return std::nullopt;
  }
}

}  // namespace

CellColumn read_arrow_cells(std::string name, const arrow::Array& array, bool binary_as_string,
                            RecordBlock& block) {
  CellColumn column = {.name = std::move(name), .file_type = type_in_file(*array.type())};
  if (std::optional<std::vector<Cell>> cells = read_plain_cells(array, *block.heap)) {
    column.cells = *std::move(cells);
    return column;
  }
  CellReader reader(column.name, binary_as_string, block);
  column.cells.reserve(array.length());
  for (std::int64_t row = 0; row < array.length(); ++row) {
    column.cells.push_back(reader.read(array, row));
  }
  return column;
}

}  // namespace ogham
