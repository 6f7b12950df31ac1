#include "ingest/query/insertion.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/intervals.h"
#include "base/time_text.h"
#include "expr/conversion.h"
#include "formats/time_format.h"
#include "plan/builder.h"

namespace ogham {
namespace {

constexpr std::int64_t kRowsPerSegment = 3'000'000;  // Druid's default here.

Type stored_type(Type type) {
  if (type.array_depth > 1 || type.kind == TypeKind::kJson) return kJsonType;
  if (type.kind == TypeKind::kNull) type.kind = TypeKind::kString;
  if (Type{type.kind}.storage() == Storage::kLong) type.kind = TypeKind::kLong;
  return type;
}

void check_names(std::span<const Field> fields) {
  check_column_count(fields.size());
  std::set<std::string_view> seen;
  for (const Field& field : fields) {
    check_column_name(field.name);
    if (field.name.starts_with("EXPR$")) {
      fail(ErrorKind::kInvalidInput, "Output {} of the query has no name. Give it one with AS.",
           seen.size() + 1);
    }
    if (!seen.insert(field.name).second) {
      fail(ErrorKind::kInvalidInput, "Two outputs of the query are named \"{}\".", field.name);
    }
  }
}

Expr time_of(const Change& change, std::span<const Field> fields) {
  const auto time = std::ranges::find(fields, kTimeColumn, &Field::name);
  if (time == fields.end()) {
    if (change.partitioned_by == Granularity::named("all"))
      return make_literal(Millis{0}, kTimestampType);
    fail(ErrorKind::kInvalidInput,
         "The query has no output named __time. Select one, as in TIME_PARSE(\"ts\") AS __time, or "
         "use PARTITIONED BY ALL.");
  }
  if (!is_time(time->type) && time->type != kLongType) {
    fail(ErrorKind::kInvalidInput,
         "__time must be a TIMESTAMP, but is a {}. Convert it with TIME_PARSE or "
         "MILLIS_TO_TIMESTAMP.",
         time->type.sql_name());
  }
  return make_cast(make_column(time - fields.begin(), time->type), kTimestampType);
}

/// The outputs but the time, as they are stored: those of CLUSTERED BY, other dimensions, metrics.
std::vector<std::uint32_t> stored_order(const ChangePlan& plan) {
  std::vector<std::uint32_t> order;
  const auto add = [&](std::uint32_t output) {
    if (plan.rows.fields[output].name != kTimeColumn && !std::ranges::contains(order, output)) {
      order.push_back(output);
    }
  };
  std::ranges::for_each(plan.clustered_by, add);
  for (const bool is_aggregate : {false, true}) {
    for (std::uint32_t output = 0; output < plan.rows.fields.size(); ++output) {
      if (plan.are_aggregates[output] == is_aggregate) add(output);
    }
  }
  return order;
}

void check_times(const Vector& times, std::span<const Interval> allowed) {
  if (std::ranges::contains(times.nulls(), 1)) {
    fail(ErrorKind::kInvalidInput,
         "A row's __time is NULL. Check the pattern of TIME_PARSE, or leave "
         "such rows out with WHERE.");
  }
  for (const Millis time : times.values<Millis>()) {
    if (!kYears0To9999.contains(time)) {
      fail(ErrorKind::kInvalidInput,
           "A row's __time is {} ms from 1970, outside the years 0 to 9999.", time);
    }
    if (any_contains(allowed, time)) continue;
    fail(ErrorKind::kInvalidInput,
         "A row's __time is {}, outside OVERWRITE WHERE. Leave such rows out with WHERE.",
         format_iso_time(time));
  }
}

Batches with_times_checked(Stream rows, std::span<const Interval> allowed) {
  while (std::optional<Batch> batch = rows->next()) {
    const Vector& times = batch->columns[0];
    check_times((times.is_multi_value() ? times.elements() : times).flatten(), allowed);
    co_yield *std::move(batch);
  }
}

}  // namespace

Insertion plan_insertion(const Change& change, ChangePlan plan, const JsonField& context) {
  const std::vector<Field>& fields = plan.rows.fields;
  check_names(fields);
  TaskSpec task;
  SinkSpec& sink = task.schema.sink;
  sink = {.columns = {{.field = {.name = std::string(kTimeColumn), .type = kTimestampType}}},
          .segment_granularity = change.partitioned_by,
          .rollup = false,
          .rows_per_segment =
              static_cast<std::size_t>(context["rowsPerSegment"].integer_or(kRowsPerSegment, 1))};
  std::vector<Expr> columns = {time_of(change, fields)};
  std::vector<std::string> names = {std::string(kTimeColumn)};
  for (const std::uint32_t output : stored_order(plan)) {
    const Field stored = {.name = fields[output].name, .type = stored_type(fields[output].type)};
    const bool clusters = std::ranges::contains(plan.clustered_by, output);
    if (clusters && !stored.type.is_scalar()) {
      fail(ErrorKind::kInvalidInput, "CLUSTERED BY takes text and numbers, but \"{}\" is a {}.",
           stored.name, stored.type.sql_name());
    }
    if (clusters) task.partitions.dimensions.push_back(stored);
    const bool is_metric = plan.are_aggregates[output] && !clusters;
    sink.columns.push_back(
        {.field = stored, .combiner = is_metric ? std::string(kUnknownCombiner) : ""});
    columns.push_back(make_cast(make_column(output, fields[output].type), stored.type));
    names.push_back(stored.name);
  }
  if (!task.partitions.dimensions.empty()) {
    task.partitions.kind = PartitionsSpec::Kind::kRange;
    task.partitions.target_rows = sink.rows_per_segment;
    sink.rows_per_segment += sink.rows_per_segment / 2;
  }
  return {.rows = with_projection(std::move(plan.rows), std::move(columns), std::move(names)),
          .task = std::move(task),
          .allowed = change.overwritten.empty() ? std::vector{kEternity} : change.overwritten};
}

void insert_rows(Insertion insertion, TaskEngine& engine, const TaskEnvironment& environment,
                 TaskProgress& progress) {
  const Stream rows =
      stream_of(with_times_checked(engine.run(std::move(insertion.rows)), insertion.allowed));
  write_rows(*rows, insertion.task, environment, progress);
}

}  // namespace ogham
