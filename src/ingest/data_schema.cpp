#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "base/intervals.h"
#include "base/limits.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/json_field.h"
#include "ingest/task_spec.h"
#include "native/times.h"

namespace ogham {
namespace {

constexpr std::size_t kDatasourceBytesMax = 255;

struct NamedType {
  std::string_view name;
  Type type;
};

constexpr std::array<NamedType, 3> kNumberTypes = {
    {{"long", kLongType}, {"float", kFloatType}, {"double", kDoubleType}}};

/// Widened to whole chunks, in order, and joined where they meet.
std::vector<Interval> parse_intervals(const JsonField& given, const Granularity& chunks) {
  std::vector<Interval> widened;
  for (const JsonField& item : given.items()) {
    const Interval interval =
        item.parsed([](const std::string& text) { return parse_interval(text); });
    if (interval.empty()) item.invalid("must end after it starts");
    widened.push_back(
        {.start = chunks.bucket(interval.start).start, .end = chunks.bucket(interval.end - 1).end});
  }
  return join_intervals(std::move(widened));
}

void parse_granularity_spec(const JsonField& given, DataSchema& schema) {
  if (given["type"].text_or("uniform") != "uniform") given["type"].unsupported("uniform");
  SinkSpec& sink = schema.sink;
  sink.segment_granularity =
      parse_granularity(given["segmentGranularity"], sink.segment_granularity);
  sink.query_granularity = parse_granularity(given["queryGranularity"], sink.query_granularity);
  sink.rollup = given["rollup"].flag_or(sink.rollup);
  schema.rows.intervals = parse_intervals(given["intervals"], sink.segment_granularity);
}

void parse_timestamp_spec(const JsonField& given, RowSpec& rows) {
  rows.time_field = given["column"].text_or(rows.time_field);
  if (!given["format"].is_null()) {
    rows.time_format =
        given["format"].parsed([](const std::string& name) { return TimeFormat(name); });
  }
  if (!given["missingValue"].is_null()) rows.missing_time = given["missingValue"].time();
}

/// `given` is the place in the spec that errors name.
void add_column(const JsonField& given, StoredColumn column, DataSchema& schema) {
  const std::string& name = column.field.name;
  if (name.empty() || name.size() > limits().name_bytes)
    given.invalid(
        fmt::format("must have from 1 to {} bytes (limits.name_size)", limits().name_bytes));
  const auto has_name = [&](const StoredColumn& other) { return other.field.name == name; };
  if (std::ranges::any_of(schema.sink.columns, has_name)) {
    given.invalid(fmt::format("is \"{}\", which is already the name of another column", name));
  }
  if (schema.sink.columns.size() == limits().columns) {
    given.invalid(
        fmt::format("is one more than the {} columns that a datasource can have (limits.columns)",
                    limits().columns));
  }
  schema.sink.columns.push_back(std::move(column));
}

Type parse_cast_type(const JsonField& given) {
  if (given.is_null()) return kNullType;
  for (const Type type : kDimensionTypes) {
    if (equal_ignoring_case(given.text(), type.native_name())) return type;
  }
  given.unsupported("STRING, LONG, FLOAT, DOUBLE, an ARRAY<> of one of those, or COMPLEX<json>");
}

Type parse_dimension_type(const JsonField& dimension) {
  const JsonField given = dimension["type"];
  const std::string name = given.text_or("string");
  if (equal_ignoring_case(name, "auto")) return parse_cast_type(dimension["castToType"]);
  if (equal_ignoring_case(name, "json")) return kJsonType;
  if (equal_ignoring_case(name, "string")) return kStringType;
  for (const NamedType& number : kNumberTypes) {
    if (equal_ignoring_case(name, number.name)) return number.type;
  }
  given.unsupported("string, long, float, double, auto or json");
}

ListOrder parse_list_order(const JsonField& given) {
  const std::string name = given.text_or("sorted_array");
  if (equal_ignoring_case(name, "sorted_array")) return ListOrder::kSorted;
  if (equal_ignoring_case(name, "sorted_set")) return ListOrder::kSortedSet;
  if (equal_ignoring_case(name, "array")) return ListOrder::kAsGiven;
  given.invalid("must be sorted_array, sorted_set or array");
}

void parse_dimension(const JsonField& given, DataSchema& schema) {
  const JsonField name = given.is_text() ? given : given["name"];
  // Listing the time first only spells out where it goes anyway.
  if (name.text() == kTimeColumn && schema.rows.dimensions.empty()) return;
  const JsonField options = given.is_text() ? JsonField(nullptr, "") : given;
  options.refuse({"maxStringLength"});
  DimensionSource source = {.field = name.text(), .type = parse_dimension_type(options)};
  if (equal_ignoring_case(options["type"].text_or("string"), "string"))
    source.list_order = parse_list_order(options["multiValueHandling"]);
  const bool is_auto = source.type == kNullType;
  add_column(name,
             {.field = {.name = source.field, .type = is_auto ? kNarrowestType : source.type},
              .indexed = options["createBitmapIndex"].flag_or(true),
              .is_auto = is_auto},
             schema);
  schema.rows.dimensions.push_back(std::move(source));
}

void parse_dimensions_spec(const JsonField& given, DataSchema& schema) {
  given.refuse({"spatialDimensions"});
  if (!given["forceSegmentSortByTime"].flag_or(true)) {
    fail(ErrorKind::kUnsupported,
         "Ogham does not support forceSegmentSortByTime: false. Its segments are always sorted by "
         "time.");
  }
  const std::vector<JsonField> dimensions = given["dimensions"].items();
  for (const JsonField& dimension : dimensions) parse_dimension(dimension, schema);
  schema.rows.discovers_types = given["useSchemaDiscovery"].flag_or(false);
  schema.rows.discovers = dimensions.empty() || schema.rows.discovers_types ||
                          given["includeAllDimensions"].flag_or(false);
  schema.rows.not_discovered.insert_range(given["dimensionExclusions"].texts());
}

/// Filters take a list as queries will: as a multi-value string, unless it is stored as an array.
bool is_multi_value(const RowSpec& rows, std::string_view field) {
  const auto listed = std::ranges::find(rows.dimensions, field, &DimensionSource::field);
  return listed == rows.dimensions.end() ? !rows.discovers_types : listed->list_order.has_value();
}

void parse_metric(const JsonField& given, const Formula::Surroundings& surroundings,
                  DataSchema& schema) {
  MetricSource metric = MetricSource::parse(given, surroundings);
  add_column(given["name"], metric.column, schema);
  schema.rows.metrics.push_back(std::move(metric));
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; });
}

}  // namespace

Granularity parse_granularity(const JsonField& given, const Granularity& fallback) {
  return given.is_null() ? fallback : native::read_granularity(given).granularity();
}

void check_column_name(std::string_view name) {
  if (!name.empty() && name.size() <= limits().name_bytes) return;
  fail(ErrorKind::kInvalidInput,
       "The name of a column must have from 1 to {} bytes (limits.name_size), but \"{}\" has {}.",
       limits().name_bytes, excerpt(name), name.size());
}

void check_column_count(std::size_t columns) {
  if (columns <= limits().columns) return;
  fail(ErrorKind::kResourceLimit,
       "The input has more than {} different fields (limits.columns). List those to keep in "
       "dimensionsSpec.",
       limits().columns);
}

void check_datasource_name(std::string_view name) {
  const bool allowed = !name.empty() && name.size() <= kDatasourceBytesMax &&
                       !name.starts_with('.') && !name.contains('/') &&
                       !has_control_character(name) && is_valid_utf8(name);
  if (allowed) return;
  fail(ErrorKind::kInvalidInput,
       "\"{}\" cannot name a datasource. Use from 1 to {} bytes, with no slash or control "
       "character, "
       "and no dot at the start.",
       excerpt(name), kDatasourceBytesMax);
}

DataSchema parse_data_schema(const JsonField& given, const Formula::LookUp& look_up) {
  given.refuse({"parser", "projections"});
  given["dataSource"].parsed(check_datasource_name);
  DataSchema schema{.datasource = given["dataSource"].text()};
  schema.sink.columns.push_back(
      {.field = {.name = std::string(kTimeColumn), .type = kTimestampType}});
  parse_timestamp_spec(given["timestampSpec"].required(), schema.rows);
  parse_dimensions_spec(given["dimensionsSpec"], schema);
  const Formula::Surroundings surroundings = {
      .is_multi_value = std::bind_front(is_multi_value, std::cref(schema.rows)),
      .look_up = look_up};
  for (const JsonField& metric : given["metricsSpec"].items())
    parse_metric(metric, surroundings, schema);
  parse_granularity_spec(given["granularitySpec"], schema);

  RowSpec& rows = schema.rows;
  rows.transforms = Transforms::parse(given["transformSpec"], surroundings);
  rows.not_discovered.insert(rows.time_field);
  for (const StoredColumn& column : schema.sink.columns)
    rows.not_discovered.insert(column.field.name);
  for (const MetricSource& metric : rows.metrics) rows.not_discovered.insert_range(metric.fields());
  return schema;
}

}  // namespace ogham
