#include "segment/writer.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "segment/decimals.h"
#include "segment/front_coding.h"
#include "segment/packed_ints.h"
#include "segment/path_columns.h"
#include "segment/row_lists.h"
#include "segment/sorting.h"
#include "vector/string_interner.h"

namespace ogham {
namespace {

using Nulls = std::span<const std::uint8_t>;

void add_part(EncodedColumn& column, PartKind kind, std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(padded_size(size));
  column.layout.parts.push_back({.kind = kind, .size = size, .checksum = hash_bytes(bytes)});
  column.parts.push_back(std::move(bytes));
}

std::string encode_null_bits(Nulls nulls) {
  std::string bits(padded_size((nulls.size() + 7) / 8), '\0');
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    bits[row / 8] = static_cast<char>(bits[row / 8] | (nulls[row] << (row % 8)));
  }
  return bits;
}

/// Puts a value of the same block under each NULL, so that it widens neither the block nor its
/// bounds.
template <typename T>
std::vector<T> fill_under_nulls(std::span<const T> values, Nulls nulls) {
  std::vector<T> filled(values.begin(), values.end());
  T filler{};
  for (std::size_t row = 0; row < filled.size(); ++row) {
    if (row % PackedInts::kBlockRows == 0) {
      const Nulls ahead = nulls.subspan(
          row, row == 0 ? nulls.size() : std::min(PackedInts::kBlockRows, nulls.size() - row));
      const auto present = std::ranges::find(ahead, 0);
      if (present != ahead.end()) filler = values[row + (present - ahead.begin())];
    }
    if (nulls[row] != 0) filled[row] = filler;
    filler = filled[row];
  }
  return filled;
}

void add_values(EncodedColumn& column, std::span<const std::int64_t> values) {
  add_part(column, PartKind::kValues, pack_ints(values));
}

void add_values(EncodedColumn& column, std::span<const double> values) {
  const Type type = column.layout.field.type;
  std::vector<std::int64_t> stored(values.size());
  if (const std::optional<unsigned> places = scale_decimals(type, values, stored)) {
    column.layout.encoding = Encoding::kDecimals;
    column.layout.parameters = {*places};
  } else {
    column.layout.encoding = Encoding::kFloatBits;
    std::ranges::transform(values, stored.begin(), [type](double value) -> std::int64_t {
      if (type == kFloatType) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
      return std::bit_cast<std::int64_t>(value);
    });
  }
  add_values(column, stored);
}

template <typename T>
EncodedColumn encode_numbers(std::string name, const Vector& flat) {
  EncodedColumn column{.layout = {.field = {.name = std::move(name), .type = flat.type()}},
                       .rows = flat.size()};
  if (std::ranges::contains(flat.nulls(), 1)) {
    add_values(column, fill_under_nulls(flat.values<T>(), flat.nulls()));
    add_part(column, PartKind::kNulls, encode_null_bits(flat.nulls()));
  } else {
    add_values(column, flat.values<T>());
  }
  return column;
}

EncodedColumn encode_string_vector(std::string name, const Vector& flat, bool indexed) {
  const Vector& elements = flat.is_multi_value() ? flat.elements() : flat;
  const Nulls nulls = elements.nulls();
  const auto is_null = [&](std::size_t place) { return !nulls.empty() && nulls[place] != 0; };
  const bool has_null = std::ranges::contains(nulls, 1);

  StringInterner interner;
  std::vector<std::uint32_t> ids(elements.size());
  for (std::size_t place = 0; place < ids.size(); ++place) {
    if (!is_null(place)) ids[place] = interner.intern(elements.values<std::string_view>()[place]);
  }
  const SortedStrings sorted = sort_strings(interner.strings());
  for (std::size_t place = 0; place < ids.size(); ++place) {
    if (!is_null(place)) ids[place] = sorted.ranks[ids[place]] + (has_null ? 1 : 0);
  }
  StringRows rows{.strings = sorted.strings, .has_null = has_null, .ids = ids, .type = flat.type()};
  if (flat.is_multi_value()) rows.offsets = flat.offsets();
  return encode_strings(std::move(name), rows, {.index = indexed, .paths = true});
}

EncodedColumn encode_ids(std::string name, const StringRows& rows, bool indexed) {
  const bool multi_value = !rows.offsets.empty() && rows.offsets.size() != rows.ids.size() + 1;
  const auto offsets = multi_value ? rows.offsets : std::span<const std::uint32_t>();
  const std::size_t null_ids = rows.has_null ? 1 : 0;
  const std::size_t id_count = null_ids + rows.strings.size();

  EncodedColumn column{
      .layout = {.field = {.name = std::move(name), .type = rows.type},
                 .encoding = multi_value ? Encoding::kMultiValue : Encoding::kDictionary,
                 .parameters = {id_count, null_ids}},
      .rows = multi_value ? offsets.size() - 1 : rows.ids.size()};
  add_part(column, PartKind::kValues, pack_ints(rows.ids));
  if (multi_value) add_part(column, PartKind::kOffsets, pack_ints(offsets));
  add_part(column, PartKind::kDictionary, front_code(rows.strings));
  if (indexed) add_part(column, PartKind::kIndex, encode_row_lists(rows.ids, offsets, id_count));
  return column;
}

void write_columns(std::span<const EncodedColumn> columns, SegmentWriter writer) {
  for (const EncodedColumn& column : columns) writer.add(column);
  writer.finish();
}

}  // namespace

SegmentWriter::SegmentWriter(std::function<void(std::string_view)> write)
    : write_(std::move(write)) {
  write_(encode_header());
}

void SegmentWriter::add(const EncodedColumn& column) {
  if (layout_.columns.empty()) {
    ensure(column.layout.field.name == kTimeColumn, "a segment starts with its time column");
    layout_.rows = column.rows;
  }
  ensure(column.rows == layout_.rows, "a segment's columns have the same length");
  layout_.columns.push_back(column.layout);
  for (const std::string& part : column.parts) write_(part);
  for (const EncodedColumn& path : column.paths) add(path);
}

void SegmentWriter::finish() {
  ensure(!layout_.columns.empty(), "a segment starts with its time column");
  write_(encode_footer(layout_));
}

EncodedColumn encode_column(std::string name, const Vector& values, bool indexed) {
  const Type type = values.type();
  const Vector flat = values.flatten();
  if (type.storage() == Storage::kString)
    return encode_string_vector(std::move(name), flat, indexed);
  ensure((type.is_numeric() || type == kTimestampType) && !flat.is_multi_value(),
         "a segment can hold this type");
  if (type.storage() == Storage::kDouble) return encode_numbers<double>(std::move(name), flat);
  return encode_numbers<std::int64_t>(std::move(name), flat);
}

EncodedColumn encode_strings(std::string name, const StringRows& rows, Shortcuts shortcuts) {
  if (rows.type != kJsonType) {
    return encode_ids(std::move(name), rows, shortcuts.index && !rows.type.is_state());
  }
  // A path's own column holds no objects, and so has no paths.
  const bool is_path = is_path_column_name(name);
  PathColumns paths = shortcuts.paths && !is_path ? encode_paths(name, rows, shortcuts.index)
                                                  : PathColumns{.are_all = is_path};
  EncodedColumn column = encode_ids(std::move(name), rows, shortcuts.index && is_path);
  column.layout.parameters.push_back(paths.are_all ? 1 : 0);
  column.paths = std::move(paths.columns);
  return column;
}

void write_segment(const std::string& path, std::span<const EncodedColumn> columns) {
  File file = File::create(path);
  write_columns(columns, SegmentWriter([&](std::string_view bytes) { file.write(bytes); }));
}

std::string write_segment_bytes(std::span<const EncodedColumn> columns) {
  std::string file;
  write_columns(columns, SegmentWriter([&](std::string_view bytes) { file.append(bytes); }));
  return file;
}

}  // namespace ogham
