#include "native/queries/data_times.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "native/queries/datasource.h"
#include "plan/builder.h"
#include "plan/optimiser.h"

namespace ogham::native {
namespace {

/// `times` has one column.
std::optional<Millis> first_in_order(Plan times, End end, const Host& host) {
  const SortKey order = {.descending = end == End::kLast, .nulls_first = false};
  const std::unique_ptr<BatchStream> rows =
      host.run(optimise(with_limit(with_sort(std::move(times), {{order}}), {.count = 1})));
  const std::optional<Batch> batch = rows->next();
  const Value time = batch ? batch->columns[0].value_at(0) : Value();
  return is_null(time) ? std::nullopt : std::optional(std::get<Millis>(time));
}

std::optional<Millis> find_in_table(End end, const std::string& table,
                                    std::span<const Interval> intervals, const Host& host) {
  std::vector<Interval> chunks;
  for (const SegmentFacts& segment : host.segments(table, intervals)) {
    if (chunks.empty() || chunks.back() != segment.id.interval)
      chunks.push_back(segment.id.interval);
  }
  // A long chunk may show on both sides of a newer, shorter one. Its scan covers that one too.
  if (end == End::kFirst) {
    std::ranges::sort(chunks, std::less(), &Interval::start);
  } else {
    std::ranges::sort(chunks, std::greater(), &Interval::end);
  }
  // A chunk may show no rows, as when they have yet to arrive.
  for (const Interval chunk : chunks) {
    Plan scan = {.step = ScanStep{.datasource = table},
                 .fields = {{std::string(kTimeColumn), kTimestampType}}};
    Plan times =
        with_filter(std::move(scan), is_within(make_column(0, kTimestampType), {&chunk, 1}));
    if (const std::optional<Millis> time = first_in_order(std::move(times), end, host)) return time;
  }
  return std::nullopt;
}

std::optional<Millis> find_input_time(End end, const JsonField& query, const Input& input) {
  const Host& host = input.planning().host;
  const std::vector<std::string> tables = base_tables(query["dataSource"]);
  if (!tables.empty()) return find_data_time(end, tables, input.intervals(), host);
  // Rows that are computed have no segments to ask, so they are computed once more.
  return first_in_order(with_projection(input.rows(), {input.time()}, {"time"}), end, host);
}

}  // namespace

std::optional<Millis> find_data_time(End end, std::span<const std::string> tables,
                                     std::span<const Interval> intervals, const Host& host) {
  std::optional<Millis> found;
  for (const std::string& table : tables) {
    const std::optional<Millis> time = find_in_table(end, table, intervals, host);
    if (time && (!found || (*time < *found) == (end == End::kFirst))) found = time;
  }
  return found;
}

std::vector<Millis> buckets_with_data(const JsonField& query, const Input& input) {
  const bool is_all = input.buckets().is_all();
  if (is_all && base_tables(query["dataSource"]).empty()) return {input.start()};
  const std::optional<Millis> first = find_input_time(End::kFirst, query, input);
  if (!first) return {};
  const Millis last =
      is_all ? kEternity.end - 1 : find_input_time(End::kLast, query, input).value_or(*first);

  const Granularity granularity = input.buckets().granularity();
  std::vector<Millis> starts;
  for (const Interval interval : input.intervals()) {
    const Interval part = interval.intersect({*first, std::min(last, kEternity.end - 1) + 1});
    if (is_all && !part.empty()) return {part.start};
    for (Millis time = part.start; time < part.end;) {
      const Interval bucket = granularity.bucket(time);
      if (starts.empty() || starts.back() != bucket.start) starts.push_back(bucket.start);
      time = bucket.end;
      if (starts.size() <= limits().time_buckets) continue;
      fail(ErrorKind::kResourceLimit,
           "The query has more than {} time buckets (limits.time_buckets). Use a coarser "
           "granularity, or set skipEmptyBuckets in its context.",
           limits().time_buckets);
    }
  }
  return starts;
}

Layout list_layout(const JsonField& query, const Input& input, Reader reader, Expr& time) {
  Layout layout = {.shape = Layout::Shape::kLists, .zone = input.buckets().zone};
  if (reader != Reader::kClient) return layout;
  const bool is_all = input.buckets().is_all();
  const bool skips_empty = query["context"]["skipEmptyBuckets"].flag_or(false);
  if (is_all || !skips_empty) layout.buckets = buckets_with_data(query, input);
  if (is_all && !layout.buckets.empty()) time.value = layout.buckets.front();
  if (skips_empty) layout.buckets.clear();
  return layout;
}

}  // namespace ogham::native
