#include "ingest/record_columns.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/intervals.h"
#include "base/number_text.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

std::string describe_bad_time(Cell cell, const RowSpec& spec) {
  if (is_blank(cell))
    return fmt::format("there is no time in column \"{}\"", excerpt(spec.time_field));
  return fmt::format(
      R"({} in column "{}" is not a time in the format "{}", in the years 0 to 9999)",
      describe_cell(cell), excerpt(spec.time_field), spec.time_format.name());
}

void flag_long_integers(RecordBlock& block, const CellColumn& column, Rows rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Cell& cell = column.cells[rows[i]];
    for (const Cell item :
         cell.kind() == Cell::Kind::kList ? cell.items(block.list_items) : std::span(&cell, 1)) {
      if (item.kind() != Cell::Kind::kInteger) continue;
      if (is_exact_in_double(item.integer())) continue;
      block.flag(block.rows[rows[i]],
                 fmt::format("{} in column \"{}\" is stored as a DOUBLE, and may have lost digits",
                             item.integer(), excerpt(column.name)));
    }
  }
}

Vector read_auto(RecordBlock& block, const CellColumn* column, Rows rows) {
  const Type type = column == nullptr ? kNullType : type_of(*column, rows, block);
  if (type == kNullType) return Vector::constant(kNarrowestType, {}, rows.size());
  if (type.kind == TypeKind::kDouble) flag_long_integers(block, *column, rows);
  return read_values(block, column, rows, type);
}

Vector read_dimension(RecordBlock& block, const DimensionSource& source, Rows rows) {
  const CellColumn* column = block.find_column(source.field);
  if (source.list_order) return read_strings(block, column, rows, *source.list_order);
  if (source.type == kNullType) return read_auto(block, column, rows);
  return read_values(block, column, rows, source.type);
}

}  // namespace

FieldFilter fields_used_by(const RowSpec& spec) {
  std::set<std::string, std::less<>> named = {spec.time_field};
  for (const DimensionSource& dimension : spec.dimensions) named.insert(dimension.field);
  for (const MetricSource& metric : spec.metrics) named.insert_range(metric.fields());
  named.insert_range(spec.transforms.fields());
  return [&spec, named = std::move(named)](std::string_view name) {
    return named.contains(name) || spec.discovers_field(name);
  };
}

TimedRows read_times(RecordBlock& block, const RowSpec& spec, const TimeRules& rules) {
  TimedRows timed;
  timed.rows.reserve(block.rows.size());
  timed.times.reserve(block.rows.size());
  const std::optional<Millis> missing_time =
      spec.missing_time ? spec.missing_time : rules.missing_time;
  const CellColumn* column = block.find_column(spec.time_field);
  static const TimeFormat kMillis("millis");
  const bool is_typed = column != nullptr && column->file_type == kTimestampType;
  const TimeFormat& format = is_typed ? kMillis : spec.time_format;
  for (std::uint32_t row = 0; row < block.rows.size(); ++row) {
    const Cell cell = column == nullptr ? Cell() : column->cells[row];
    const std::optional<Millis> time = is_blank(cell) ? missing_time : format.read(cell);
    if (time) {
      timed.rows.push_back(row);
      timed.times.push_back(*time);
    } else {
      block.unflag(block.rows[row]);
      block.reject(block.rows[row], describe_bad_time(cell, spec));
    }
  }
  spec.transforms.apply(block, timed);
  for (const std::uint32_t row : timed.filtered_out) block.unflag(block.rows[row]);
  timed.keep_if([&](std::uint32_t row, Millis time) {
    const bool is_wanted = spec.intervals.empty() || any_contains(spec.intervals, time);
    if (is_wanted && rules.accepted.contains(time)) return true;
    timed.thrown_away.push_back({.row = row, .time = time});
    block.unflag(block.rows[row]);
    return false;
  });
  return timed;
}

bool is_discovered(const CellColumn& column, const RowSpec& spec) {
  return column.is_discoverable && spec.discovers_field(column.name);
}

Vector read_discovered(RecordBlock& block, const CellColumn& column, Rows rows,
                       const RowSpec& spec) {
  return spec.discovers_types ? read_auto(block, &column, rows)
                              : read_strings(block, &column, rows, ListOrder::kSorted);
}

Batch read_named_columns(RecordBlock& block, const RowSpec& spec, const TimedRows& timed) {
  Batch batch{.columns = {Vector::flat(kTimestampType, timed.rows.size())},
              .rows = timed.rows.size()};
  std::ranges::copy(timed.times, batch.columns[0].mutable_values<Millis>().begin());
  for (const DimensionSource& source : spec.dimensions)
    batch.columns.push_back(read_dimension(block, source, Rows::list(timed.rows)));
  for (const MetricSource& metric : spec.metrics)
    batch.columns.push_back(metric.read(timed.in(block)));
  return batch;
}

}  // namespace ogham
