#include "cli/ingest_plan.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/text_cursor.h"
#include "cli/terminal.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kTimeOfUntimedRows = "1970-01-01T00:00:00.000Z";

json::object delimited_format_json(const DelimitedFormat& format) {
  json::object spec = {{"type", format.quoted ? "csv" : "tsv"},
                       {"delimiter", format.delimiter},
                       {"listDelimiter", format.list_delimiter},
                       {"skipHeaderRows", format.skipped_lines},
                       {"findColumnsFromHeader", format.columns.empty()},
                       {"columns", json::array(format.columns.begin(), format.columns.end())}};
  if (format.decimal_mark != 0) spec["decimalMark"] = std::string(1, format.decimal_mark);
  json::object& aliases = spec["headerAliases"].emplace_object();
  for (const auto& [name, field] : format.header_aliases) aliases[name] = field;
  return spec;
}

json::object input_format_json(const InputFormat& format) {
  if (const auto* columnar = std::get_if<ColumnarFormat>(&format)) {
    return {{"type", ascii_lower(columnar->name())}};
  }
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  json::object spec =
      delimited == nullptr ? json::object{{"type", "json"}} : delimited_format_json(*delimited);
  if (const std::string encoding = encoding_of(format); !encoding.empty())
    spec["encoding"] = encoding;
  return spec;
}

json::object timestamp_spec_json(const std::optional<InferredTime>& time) {
  if (time) return {{"column", time->column}, {"format", time->format}};
  return {{"column", kTimeColumn}, {"missingValue", kTimeOfUntimedRows}};
}

json::object dimensions_spec_json(std::span<const InferredColumn> columns) {
  json::object spec;
  json::array& dimensions = spec["dimensions"].emplace_array();
  for (const InferredColumn& column : columns) {
    json::object dimension = {{"name", column.field.name}, {"type", type_name(column.field.type)}};
    if (column.field.type == kStringType) dimension["multiValueHandling"] = "array";
    if (column.field.type.is_array()) {
      dimension["type"] = "auto";
      dimension["castToType"] = column.field.type.native_name();
    }
    dimensions.push_back(std::move(dimension));
  }
  return spec;
}

json::object tuning_config_json(const IngestPlan& plan) {
  json::object partitions = {{"type", "dynamic"}, {"maxRowsPerSegment", plan.segment_rows}};
  const bool hashed = !plan.hash_columns.empty();
  if (const auto& columns = hashed ? plan.hash_columns : plan.range_columns; !columns.empty()) {
    partitions = {{"type", hashed ? "hashed" : "range"},
                  {"partitionDimensions", json::array(columns.begin(), columns.end())},
                  {"targetRowsPerSegment", plan.segment_rows}};
  }
  json::object tuning = {{"type", "index_parallel"},
                         {"partitionsSpec", std::move(partitions)},
                         {"maxNumConcurrentSubTasks", plan.subtasks}};
  if (plan.bad_rows_max) tuning["maxParseExceptions"] = *plan.bad_rows_max;
  return tuning;
}

std::string describe_time(const std::optional<InferredTime>& time) {
  if (!time) {
    return fmt::format("no column, so every row is at {}; name one with --time-column",
                       kTimeOfUntimedRows);
  }
  return fmt::format("column \"{}\", format {}, stored as {}", time->column, time->format,
                     kTimeColumn);
}

}  // namespace

std::string describe_format(const InputFormat& format) {
  if (const auto* columnar = std::get_if<ColumnarFormat>(&format))
    return std::string(columnar->name());
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  if (delimited == nullptr) return "JSON";
  std::string text =
      fmt::format("{} {}, fields separated by {}", delimited->quoted ? "CSV" : "TSV",
                  delimited->columns.empty() ? "with a header" : "without a header",
                  delimited->delimiter == "\t" ? "tabs" : '"' + delimited->delimiter + '"');
  if (delimited->skipped_lines > 0)
    text += fmt::format(", after {} skipped", count_of(delimited->skipped_lines, "line"));
  if (delimited->decimal_mark != 0)
    text += delimited->decimal_mark == ',' ? ", numbers like 1.234,5" : ", numbers like 1,234.5";
  for (const auto& [name, field] : delimited->header_aliases)
    text += fmt::format(R"(, "{}" read as "{}")", name, field);
  return text;
}

std::vector<std::string> IngestPlan::describe() const {
  std::vector<std::string> lines = {
      fmt::format("Format   {}{}", printable(describe_format(format)),
                  compression.empty() ? "" : ", compressed with " + compression),
      fmt::format("Time     {}", printable(describe_time(schema.time))),
      fmt::format("Chunks   {}", printable(schema.segment_granularity))};

  std::size_t width = 0;
  for (const InferredColumn& column : schema.columns)
    width = std::max(width, display_width(printable(column.field.name)));
  for (const InferredColumn& column : schema.columns) {
    const std::string name = printable(column.field.name);
    lines.push_back(fmt::format("{:9}{}{:{}}{}{}",
                                &column == schema.columns.data() ? "Columns" : "", name, "",
                                width + 2 - display_width(name), type_name(column.field.type),
                                column.remark.empty() ? "" : " (" + column.remark + ")"));
  }
  return lines;
}

std::string IngestPlan::task_json(std::span<const std::string> uploads) const {
  json::array uploaded;
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    uploaded.push_back({{"upload", uploads[i]}, {"name", printable(files[i])}});
  }
  json::object spec;
  spec["dataSchema"] = {
      {"dataSource", datasource},
      {"timestampSpec", timestamp_spec_json(schema.time)},
      {"dimensionsSpec", dimensions_spec_json(schema.columns)},
      {"granularitySpec", {{"segmentGranularity", schema.segment_granularity}, {"rollup", false}}}};
  spec["ioConfig"] = {{"type", "index_parallel"},
                      {"inputSource", {{"type", "upload"}, {"files", std::move(uploaded)}}},
                      {"inputFormat", input_format_json(format)},
                      {"appendToExisting", !replace}};
  spec["tuningConfig"] = tuning_config_json(*this);
  return json::serialize(json::object{{"type", "index_parallel"}, {"spec", std::move(spec)}});
}

}  // namespace ogham
