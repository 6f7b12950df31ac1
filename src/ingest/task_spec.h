#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/cell_values.h"
#include "formats/input_format.h"
#include "formats/time_format.h"
#include "ingest/batch_task.h"
#include "ingest/input_source.h"
#include "ingest/metric_source.h"
#include "ingest/partitions_spec.h"
#include "ingest/sink_spec.h"
#include "ingest/transforms.h"

namespace ogham {

constexpr std::array kDimensionTypes = {kStringType,        kLongType,           kFloatType,
                                        kDoubleType,        kStringType.array(), kLongType.array(),
                                        kFloatType.array(), kDoubleType.array(), kJsonType};

/// Where the values of a dimension come from.
struct DimensionSource {
  std::string field;
  Type type;  // NULL for the plainest that holds the values.
  /// Set for a string dimension, whose rows may have several values.
  std::optional<ListOrder> list_order;
};

/// How records become rows.
struct RowSpec {
  std::string time_field = "timestamp";
  TimeFormat time_format{"auto"};
  std::optional<Millis> missing_time;
  /// Rows outside these are thrown away. Ascending and disjoint; empty to keep all.
  std::vector<Interval> intervals;
  Transforms transforms;
  /// These two are the columns of the sink after the time.
  std::vector<DimensionSource> dimensions;
  std::vector<MetricSource> metrics;
  /// Whether every field but those in `not_discovered` becomes a dimension.
  bool discovers = false;
  /// Whether those are `auto` rather than strings.
  bool discovers_types = false;
  std::set<std::string, std::less<>> not_discovered;

  bool discovers_field(std::string_view name) const {
    return discovers && !not_discovered.contains(name);
  }
  /// How a dimension that is discovered starts out.
  StoredColumn discovered_column(std::string name) const {
    return {
        .field = {.name = std::move(name), .type = discovers_types ? kNarrowestType : kStringType},
        .is_auto = discovers_types};
  }
};

/// Druid's dataSchema.
struct DataSchema {
  std::string datasource;
  RowSpec rows;
  SinkSpec sink;
};

/// How a task that supervises uses subtasks.
struct SubtaskSpec {
  std::uint32_t concurrent_max = 1;
  std::int64_t retries_max = 3;
  std::uint64_t split_bytes_max = std::uint64_t{1} << 30;
  std::uint32_t split_files_max = 1000;
};

/// A batch task, checked.
struct TaskSpec {
  TaskSummary summary;
  DataSchema schema;
  InputSource source;
  InputFormat format;
  PartitionsSpec partitions;
  SubtaskSpec subtasks;
  std::uint64_t bad_rows_max = std::numeric_limits<std::uint64_t>::max();
};

/// Throws as summarise_task does.
TaskSpec parse_task(std::string_view task_json, const Formula::LookUp& look_up = {});
TaskSpec parse_task(const JsonField& given, const Formula::LookUp& look_up);

/// For checking a spec, since lookups are fetched only once its task runs.
inline Expr any_lookup(std::string_view /*name*/, const Expr& /*key*/) {
  return make_literal({}, kStringType);
}

/// With the type, id and priority that any kind of task has.
TaskSummary summarise_basics(const JsonField& task, std::string datasource,
                             std::int64_t priority = kBatchPriority);

InputSource parse_input_source(const JsonField& given);
Granularity parse_granularity(const JsonField& given, const Granularity& fallback);
/// A stream has no lookups, since its replicas and replays must all make the same rows.
DataSchema parse_data_schema(const JsonField& given, const Formula::LookUp& look_up = {});
InputFormat parse_input_format(const JsonField& given);
/// For a stream, whose messages are UTF-8 text.
InputFormat parse_message_format(const JsonField& given);
std::shared_ptr<const FlattenSpec> parse_flatten_spec(const JsonField& given);
/// How many bad rows a tuningConfig allows, if it sets a limit.
std::optional<std::uint64_t> parse_bad_rows_max(const JsonField& tuning);
/// For a task that has its summary and its schema.
void parse_tuning_config(const JsonField& given, TaskSpec& task);

/// Throws kResourceLimit if the input has led to more columns than a datasource can have.
void check_column_count(std::size_t columns);

/// Throws kInvalidInput unless a column can have this name.
void check_column_name(std::string_view name);

/// Throws kInvalidInput unless a datasource can have this name.
void check_datasource_name(std::string_view name);

}  // namespace ogham
