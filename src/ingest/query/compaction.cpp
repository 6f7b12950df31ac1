#include "ingest/query/compaction.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <boost/json/value.hpp>

#include "base/error.h"
#include "base/time_text.h"
#include "expr/conversion.h"
#include "formats/json_field.h"
#include "ingest/query/druid_source.h"
#include "ingest/query/rewriting.h"
#include "ingest/query/task_engine.h"
#include "native/filter.h"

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

  /// Whether a column of this name is written, if there is one to read.
  bool keeps(std::string_view name) const {
    return find(name) != nullptr || (wanted.rows.discovers && leaves(name));
  }

  std::set<std::string> filtered_columns() const {
    std::set<std::string> names;
    const auto note = [&names](std::string_view name) {
      names.emplace(name);
      return make_literal({}, kNullType);
    };
    native::bind_filter(given["transformSpec"]["filter"], {.column = note, .look_up = any_lookup});
    return names;
  }

  JsonField given;
  DataSchema wanted;
  Interval interval;
  std::optional<Granularity> new_chunks;
};

/// A misspelt name would replace a column by one of NULLs, or filter out every row.
void check_names(const Compaction& compaction, std::span<const Field> fields) {
  const auto check = [&](std::string_view name) {
    if (std::ranges::contains(fields, name, &Field::name)) return;
    fail(ErrorKind::kInvalidInput, "Datasource {} has no column \"{}\".",
         compaction.wanted.datasource, name);
  };
  std::ranges::for_each(compaction.filtered_columns(), check);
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
        co_yield std::ranges::elements_of(engine.scan(
            fragment_for(segment), segment, chunk.interval.intersect(compaction_.interval)));
      }
    }
  }

  /// The filter reads the types that the segments share, but values are converted from their own.
  Fragment fragment_for(const SegmentRecord& segment) const {
    Fragment fragment = fragment_;
    const auto own_column = [&](std::string_view name) {
      const auto field = std::ranges::find(*segment.fields, name, &Field::name);
      if (field == segment.fields->end()) return make_literal({}, kNullType);
      if (!std::ranges::contains(fragment.columns, *field)) fragment.columns.push_back(*field);
      const auto place = std::ranges::find(fragment.columns, *field) - fragment.columns.begin();
      return make_column(place, field->type);
    };
    const std::vector<MetricSource>& metrics = compaction_.wanted.rows.metrics;
    RowsOutput output;
    for (const StoredColumn& column : task_.schema.sink.columns) {
      const auto metric = std::ranges::find_if(
          metrics, [&](const MetricSource& one) { return one.column.field == column.field; });
      const std::optional<std::string> source =
          metric == metrics.end() ? column.field.name : source_of(*metric, segment);
      Expr values = source ? own_column(*source) : make_literal(std::int64_t{1}, kLongType);
      output.columns.push_back(convert(std::move(values), column.field.type, {}));
    }
    fragment.output = std::move(output);
    return fragment;
  }

  Type stored_type(std::string_view name) const {
    return column_named(fragment_.columns, name).type;
  }

  void add(StoredColumn column) {
    if (std::exchange(column.is_auto, false)) {
      const Type type = stored_type(column.field.name);
      column.field.type = type == kNullType ? kNarrowestType : type;
    }
    task_.schema.sink.columns.push_back(std::move(column));
  }

  void add_dimensions() {
    const DataSchema& wanted = compaction_.wanted;
    for (const StoredColumn& column : wanted.sink.columns) {
      if (!column.is_metric()) add(column);
    }
    for (const StoredColumn& column : old_.columns) {
      if (!column.is_metric() && wanted.rows.discovers && compaction_.leaves(column.field.name)) {
        add(column);
      }
    }
  }

  void add_metrics() {
    for (const MetricSource& metric : compaction_.wanted.rows.metrics) add(metric.column);
    if (!compaction_.given["metricsSpec"].is_null()) return;
    for (const StoredColumn& column : old_.columns) {
      if (!column.is_metric() || !compaction_.leaves(column.field.name)) continue;
      if (task_.schema.sink.rollup) {
        fail(ErrorKind::kInvalidInput,
             "To roll up, the task needs a metricsSpec that says how to combine \"{}\".",
             column.field.name);
      }
      add(column);
    }
  }

  /// The column that a metric is made from, or none for a count. A segment that has the metric
  /// already keeps its values.
  std::optional<std::string> source_of(const MetricSource& metric,
                                       const SegmentRecord& segment) const {
    const Field& field = metric.column.field;
    if (std::ranges::contains(*segment.fields, field.name, &Field::name)) return field.name;
    const bool has_state = metric.field && stored_type(*metric.field).is_state();
    if (metric.formula || !metric.filters.empty() || (field.type.is_state() && !has_state)) {
      fail(ErrorKind::kUnsupported,
           "Compaction makes a new metric such as \"{}\" only as a count, sum, minimum or maximum. "
           "For others, load the rows again with the input source druid.",
           field.name);
    }
    return metric.field;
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

void check_repeatable_compaction(const json::value& task) {
  const Compaction compaction(task);
  for (const std::string& name : compaction.filtered_columns()) {
    if (compaction.keeps(name)) continue;
    fail(ErrorKind::kInvalidInput,
         "The filter reads \"{}\", which the compaction does not keep, so compacting a chunk again "
         "would filter out all of its earlier rows. List it in dimensionsSpec.",
         name);
  }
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
