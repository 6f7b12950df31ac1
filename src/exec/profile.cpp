#include "exec/profile.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/stopwatch.h"
#include "plan/builder.h"
#include "plan/step_text.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

using Names = std::vector<std::string>;

std::string describe_filter(const Fragment& fragment, const FragmentStats& stats) {
  std::string text = describe(fragment.filter, names_of(fragment.columns));
  if (!stats.indexed_columns.empty()) text += "; index on " + listed(stats.indexed_columns);
  if (!stats.scanned_columns.empty()) text += "; scan of " + listed(stats.scanned_columns);
  return text;
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string describe_gather(const GatherStats& stats) {
  std::string text = "from " + counted(stats.servers, "server", "servers");
  if (stats.retries > 0) text += "; " + counted(stats.retries, "retry", "retries");
  if (stats.cache_hits + stats.cache_misses > 0) {
    text += fmt::format("; cache: {}, {}", counted(stats.cache_hits, "hit", "hits"),
                        counted(stats.cache_misses, "miss", "misses"));
  }
  if (stats.missing > 0) text += "; missing " + counted(stats.missing, "segment", "segments");
  return text;
}

Batches measured(Stream input, std::uint64_t* rows, std::uint64_t* nanos) {
  while (true) {
    const Stopwatch stopwatch;
    std::optional<Batch> batch = input->next();
    *nanos += stopwatch.nanos();
    if (!batch) break;
    *rows += batch->rows;
    co_yield std::move(*batch);
  }
}

}  // namespace

class Profile::Report {
 public:
  void add(int depth, std::string_view name, std::uint64_t rows, std::uint64_t nanos,
           std::string_view detail) {
    operators_.append(std::string_view(fmt::format("{:{}}{}", "", depth * 2, name)));
    rows_.append(static_cast<std::int64_t>(rows));
    millis_.append(std::round(static_cast<double>(nanos) / 1e3) / 1e3);
    details_.append(detail);
  }

  Batch finish() {
    const std::size_t rows = rows_.size();
    return {.columns = {operators_.finish(), rows_.finish(), millis_.finish(), details_.finish()},
            .rows = rows};
  }

 private:
  VectorBuilder operators_{kStringType};
  VectorBuilder rows_{kLongType};
  VectorBuilder millis_{kDoubleType};
  VectorBuilder details_{kStringType};
};

Profile& Profile::add_input(std::string name, std::string detail) {
  Profile& input = inputs_.emplace_back();
  input.name_ = std::move(name);
  input.detail_ = std::move(detail);
  return input;
}

Profile& Profile::add_input(const Plan& plan) {
  auto [name, detail] = describe_step(plan);
  return add_input(std::move(name), std::move(detail));
}

Profile& Profile::add_input(Fragment fragment, std::shared_ptr<Gather> gather) {
  Profile& input = inputs_.emplace_back();
  input.fragment_ = std::move(fragment);
  input.gather_ = std::move(gather);
  return input;
}

Stream Profile::measure(Stream output) {
  return stream_of(measured(std::move(output), &rows_, &nanos_));
}

Batch Profile::report() const {
  Report report;
  for (const Profile& input : inputs_) input.add_to(report, 0);
  return report.finish();
}

void Profile::add_to(Report& report, int depth) const {
  if (gather_) {
    add_fragment_to(report, depth);
    return;
  }
  std::uint64_t own_nanos = nanos_;
  for (const Profile& input : inputs_) own_nanos -= std::min(own_nanos, input.nanos_);
  report.add(depth, name_, rows_, own_nanos, detail_);
  for (const Profile& input : inputs_) input.add_to(report, depth + 1);
}

void Profile::add_fragment_to(Report& report, int depth) const {
  const GatherStats gathered = gather_->stats();
  const FragmentStats& stats = gathered.work;
  report.add(depth++, "Gather", rows_, nanos_, describe_gather(gathered));
  const Names names = names_of(fragment_.columns);

  if (const auto* aggregate = std::get_if<AggregateStep>(&fragment_.output)) {
    report.add(depth++, "Merge", rows_, stats.merge_nanos, "groups of all segments");
    report.add(depth++, "Aggregate", stats.partial_groups, stats.output_nanos,
               describe_aggregate(*aggregate, names));
    report.add(depth++, "Read", stats.rows_matched, stats.read_nanos, "");
  } else {
    const auto& output = std::get<RowsOutput>(fragment_.output);
    const Names columns = describe_each(output.columns, names);
    if (!output.order.empty()) {
      report.add(
          depth++, "Top", rows_, stats.output_nanos,
          fmt::format("{} by {}", output.limit.value_or(0), describe_order(output.order, columns)));
    }
    report.add(depth++, "Read", stats.rows_matched, stats.read_nanos, listed(columns));
  }
  if (!split_conjunction(fragment_.filter).empty()) {
    report.add(depth++, "Filter", stats.rows_matched, stats.filter_nanos,
               describe_filter(fragment_, stats));
  }
  report.add(depth, "Scan", stats.rows_in_intervals, 0,
             fmt::format("{}; segments: {} read, {} pruned by time, {} pruned by partition, {} "
                         "ruled out by their values",
                         fragment_.datasource, stats.segments_scanned, gathered.pruned_by_time,
                         gathered.pruned_by_partition, stats.segments_ruled_out));
}

}  // namespace ogham
