#include "cli/ingest_plan.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "cli/terminal.h"
#include "ingest/infer/input.h"
#include "ingest/infer/spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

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
