#include "ingest/query/compaction.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <boost/json/value.hpp>

#include "base/error.h"
#include "base/time_text.h"
#include "expr/conversion.h"
#include "formats/json_field.h"
#include "ingest/query/druid_source.h"
#include "ingest/query/rewriting.h"
#include "ingest/query/task_engine.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::int64_t kCompactionPriority = 25;

/// What the task asks for. Its specs are read as those of a load whose source is the datasource.
struct Compaction {
  explicit Compaction(const json::value& task) : given(&task, "") {
    json::object schema = {{"timestampSpec", json::object{{"column", kTimeColumn}}}};
    for (const std::string_view key :
         {"dataSource", "dimensionsSpec", "metricsSpec", "granularitySpec", "projections"}) {
      if (const json::value* value = task.as_object().if_contains(key)) schema[key] = *value;
    }
    const json::value whole = std::move(schema);
    wanted = parse_data_schema(JsonField(&whole, ""));
    given["transformSpec"].refuse({"transforms"});

    const JsonField input = given["ioConfig"]["inputSpec"];
    if (input["type"].text_or("interval") != "interval") input["type"].unsupported("interval");
    input.refuse({"sha256OfSortedSegmentIds"});
    const JsonField times = input.is_null() ? given["interval"] : input["interval"];
    interval = times.parsed([](const std::string& text) { return parse_interval(text); });
    if (interval.empty()) times.invalid("must end after it starts");

    const JsonField chunks = given["granularitySpec"]["segmentGranularity"].is_null()
                                 ? given["segmentGranularity"]
                                 : given["granularitySpec"]["segmentGranularity"];
    if (chunks.is_null()) return;
    new_chunks = parse_granularity(chunks, Granularity::named("all"));
    // Every row of a new chunk must be read, or it would be hidden.
    interval = {.start = new_chunks->bucket(interval.start).start,
                .end = new_chunks->bucket(interval.end - 1).end};
  }

  /// Null unless the specs name it.
  const StoredColumn* find(std::string_view name) const {
    const auto found = std::ranges::find_if(
        wanted.sink.columns,
        [name](const StoredColumn& column) { return column.field.name == name; });
    return found == wanted.sink.columns.end() ? nullptr : &*found;
  }

  /// Whether the specs neither name nor exclude it.
  bool leaves(std::string_view name) const {
    return find(name) == nullptr &&
           !std::ranges::contains(given["dimensionsSpec"]["dimensionExclusions"].texts(), name);
  }

  JsonField given;
  DataSchema wanted;
  Interval interval;
  std::optional<Granularity> new_chunks;
};

/// A misspelt name would replace a column by one of NULLs.
void check_names(const Compaction& compaction, std::span<const Field> fields) {
  const auto check = [&](std::string_view name) {
    if (std::ranges::contains(fields, name, &Field::name)) return;
    fail(ErrorKind::kInvalidInput, "Datasource {} has no column \"{}\".",
         compaction.wanted.datasource, name);
  };
  for (const DimensionSource& dimension : compaction.wanted.rows.dimensions) check(dimension.field);
  for (const MetricSource& metric : compaction.wanted.rows.metrics) {
    const bool exists = std::ranges::contains(fields, metric.column.field.name, &Field::name);
    if (metric.field && !exists) check(*metric.field);
  }
}

/// Segments that agree on the type of each column.
struct Agreeing {
  std::map<std::string_view, Type> types;
  std::vector<StoredChunk> chunks;
};

/// Segments that disagree are not merged, since widening a value in two steps can change it: the
/// LONG 7 reads as the text 7, but as 7.0 once it has been a DOUBLE.
std::vector<Agreeing> divide_by_types(std::span<const StoredChunk> chunks,
                                      const Compaction& compaction) {
  std::vector<Agreeing> groups;
  for (const StoredChunk& chunk : chunks) {
    for (const SegmentRecord& segment : chunk.segments) {
      const auto suits = [&](const Agreeing& group) {
        return std::ranges::all_of(*segment.fields, [&](const Field& field) {
          const auto known = group.types.find(field.name);
          const StoredColumn* wanted = compaction.find(field.name);
          return known == group.types.end() || known->second == field.type ||
                 (wanted != nullptr && !wanted->is_auto);
        });
      };
      const auto found = std::ranges::find_if(groups, suits);
      Agreeing& group = found == groups.end() ? groups.emplace_back() : *found;
      for (const Field& field : *segment.fields) group.types.emplace(field.name, field.type);
      if (group.chunks.empty() || group.chunks.back().interval != chunk.interval) {
        group.chunks.push_back({.interval = chunk.interval});
      }
      group.chunks.back().segments.push_back(segment);
    }
  }
  return groups;
}

/// Compacts some chunks together.
class Pass {
 public:
  Pass(const Compaction& compaction, std::span<const StoredChunk> chunks, StoredData& stored)
      : compaction_(compaction),
        chunks_(chunks),
        old_(sink_like(chunks, stored)),
        fragment_(select_all(compaction.wanted.datasource, fields_of(chunks))) {
    std::get<RowsOutput>(fragment_.output).columns.clear();
    fragment_.filter =
        bind_stored_filter(compaction.given["transformSpec"]["filter"], fragment_.columns, stored);
    SinkSpec& sink = task_.schema.sink;
    sink.segment_granularity = compaction.new_chunks.value_or(old_.segment_granularity);
    sink.bounds = compaction.new_chunks ? kEternity : old_.bounds;
    sink.query_granularity = compaction.wanted.sink.query_granularity;
    sink.rollup = compaction.given["granularitySpec"]["rollup"].flag_or(false);
    add_dimensions();
    add_metrics();
    parse_tuning_config(compaction.given["tuningConfig"], task_);
    if (compaction.given["tuningConfig"]["partitionsSpec"].is_null()) keep_ranges();
  }

  void run(TaskEngine& engine, const TaskEnvironment& environment, TaskProgress& progress) const {
    write_rows(*stream_of(rows(engine)), task_, environment, progress);
  }

 private:
  Batches rows(TaskEngine& engine) const {
    for (const StoredChunk& chunk : chunks_) {
      for (const SegmentRecord& segment : chunk.segments) {
        Fragment fragment = fragment_;
        for (const MetricSource& metric : compaction_.wanted.rows.metrics) {
          std::get<RowsOutput>(fragment.output)
              .columns.push_back(convert(values_of(metric, segment), metric.column.field.type, {}));
        }
        co_yield std::ranges::elements_of(engine.scan(
            std::move(fragment), segment, chunk.interval.intersect(compaction_.interval)));
      }
    }
  }

  Expr stored_column(std::string_view name) const { return column_named(fragment_.columns, name); }

  void add(StoredColumn column, Expr values) {
    if (std::exchange(column.is_auto, false))
      column.field.type = values.type == kNullType ? kNarrowestType : values.type;
    std::get<RowsOutput>(fragment_.output)
        .columns.push_back(convert(std::move(values), column.field.type, {}));
    task_.schema.sink.columns.push_back(std::move(column));
  }

  void add_dimensions() {
    const DataSchema& wanted = compaction_.wanted;
    for (const StoredColumn& column : wanted.sink.columns) {
      if (!column.is_metric()) add(column, stored_column(column.field.name));
    }
    for (const StoredColumn& column : old_.columns) {
      if (!column.is_metric() && wanted.rows.discovers && compaction_.leaves(column.field.name)) {
        add(column, stored_column(column.field.name));
      }
    }
  }

  void add_metrics() {
    for (const MetricSource& metric : compaction_.wanted.rows.metrics)
      task_.schema.sink.columns.push_back(metric.column);
    if (!compaction_.given["metricsSpec"].is_null()) return;
    for (const StoredColumn& column : old_.columns) {
      if (!column.is_metric() || !compaction_.leaves(column.field.name)) continue;
      if (task_.schema.sink.rollup) {
        fail(ErrorKind::kInvalidInput,
             "To roll up, the task needs a metricsSpec that says how to combine \"{}\".",
             column.field.name);
      }
      add(column, stored_column(column.field.name));
    }
  }

  /// A segment that has the metric already keeps its values, and the others compute them.
  Expr values_of(const MetricSource& metric, const SegmentRecord& segment) const {
    const Field& field = metric.column.field;
    if (std::ranges::contains(*segment.fields, field.name, &Field::name))
      return stored_column(field.name);
    const bool has_state = metric.field && stored_column(*metric.field).type.is_state();
    if (metric.formula || !metric.filters.empty() || (field.type.is_state() && !has_state)) {
      fail(ErrorKind::kUnsupported,
           "Compaction makes a new metric such as \"{}\" only as a count, sum, minimum or maximum. "
           "For others, load the rows again with the input source druid.",
           field.name);
    }
    return metric.field ? stored_column(*metric.field) : make_literal(std::int64_t{1}, kLongType);
  }

  void keep_ranges() {
    const std::shared_ptr<const Partitioning>& old = chunks_.front().segments.front().partitioning;
    if (!old || !std::holds_alternative<KeyRange>(old->share)) return;
    const std::vector<StoredColumn>& columns = task_.schema.sink.columns;
    PartitionsSpec ranges = {.kind = PartitionsSpec::Kind::kRange};
    for (const Field& dimension : old->dimensions) {
      const auto kept = std::ranges::find(columns, dimension, &StoredColumn::field);
      if (kept == columns.end() || kept->is_metric()) return;
      ranges.dimensions.push_back(dimension);
    }
    const std::size_t rows_max = task_.schema.sink.rows_per_segment;
    ranges.target_rows = rows_max - (rows_max / 3);
    task_.partitions = std::move(ranges);
  }

  const Compaction& compaction_;
  std::span<const StoredChunk> chunks_;
  SinkSpec old_;
  Fragment fragment_;
  TaskSpec task_;
};

}  // namespace

TaskSummary summarise_compaction(const json::value& task) {
  const Compaction compaction(task);
  TaskSummary summary =
      summarise_basics(compaction.given, compaction.wanted.datasource, kCompactionPriority);
  summary.intervals = {compaction.interval};
  return summary;
}

void run_compaction(const json::value& task, const TaskEnvironment& environment,
                    TaskProgress& progress) {
  const Compaction compaction(task);
  StoredData& stored = *environment.stored;
  const std::span<const StoredChunk> chunks =
      stored.table(compaction.wanted.datasource).overlapping(compaction.interval);
  if (chunks.empty()) {
    fail(ErrorKind::kInvalidInput, "Datasource {} has no published segments in {}.",
         compaction.wanted.datasource, format_interval(compaction.interval));
  }
  for (const StoredChunk& chunk : {chunks.front(), chunks.back()}) {
    if (compaction.new_chunks || compaction.interval.covers(chunk.interval)) continue;
    fail(ErrorKind::kInvalidInput,
         "The interval takes only a part of the chunk {}. Widen it, or give a segmentGranularity.",
         format_interval(chunk.interval));
  }
  check_names(compaction, fields_of(stored.table(compaction.wanted.datasource).chunks));
  TaskEngine engine(environment);
  const std::size_t at_once = compaction.new_chunks ? chunks.size() : 1;
  for (const auto some : chunks | std::views::chunk(at_once)) {
    for (const Agreeing& group : divide_by_types(some, compaction)) {
      Pass(compaction, group.chunks, stored).run(engine, environment, progress);
    }
  }
  stored.clear(compaction.interval);
}

}  // namespace ogham
