#include "ingest/step_plans.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"

namespace ogham {
namespace {

std::uint64_t divide_rounding_up(std::uint64_t dividend, std::uint64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

std::uint64_t rows_in(std::span<const Run> runs) {
  std::uint64_t rows = 0;
  for (const Run& run : runs) rows += run.rows;
  return rows;
}

/// Deals out consecutive pieces of work in shares of about the same number of rows.
class Dealer {
 public:
  Dealer(std::uint64_t rows, std::uint32_t shares)
      : rows_per_share_(divide_rounding_up(rows, shares)) {}

  /// Whether the next piece, of at least one row, starts a share.
  bool starts_share(std::uint64_t rows) {
    const std::uint64_t share = (dealt_ + (rows / 2)) / rows_per_share_;
    dealt_ += rows;
    return std::exchange(last_share_, share) != share;
  }

 private:
  std::uint64_t rows_per_share_;
  std::uint64_t dealt_ = 0;
  std::optional<std::uint64_t> last_share_;
};

/// A key that is common enough to fill several buckets gets just one.
std::vector<PartitionKey> choose_bounds(std::vector<Sample> samples, std::uint64_t buckets) {
  const auto is_less = [](const PartitionKey& a, const PartitionKey& b) {
    return compare_keys(a, b) < 0;
  };
  std::ranges::sort(samples, is_less, &Sample::key);
  std::vector<PartitionKey> bounds;
  for (std::uint64_t bucket = 1; bucket < buckets && !samples.empty(); ++bucket) {
    const PartitionKey& key = samples[bucket * samples.size() / buckets].key;
    if (is_less(bounds.empty() ? samples[0].key : bounds.back(), key)) bounds.push_back(key);
  }
  return bounds;
}

}  // namespace

std::vector<Step> plan_reads(std::span<const InputItem> items, const SubtaskSpec& spec) {
  std::uint64_t total = 0;
  for (const InputItem& item : items) total += item.size_bytes + 1;
  Dealer dealer(total, spec.concurrent_max);
  std::vector<ReadStep> splits;
  std::uint64_t split_bytes = 0;
  for (const InputItem& item : items) {
    split_bytes += item.size_bytes;
    if (dealer.starts_share(item.size_bytes + 1) || split_bytes > spec.split_bytes_max ||
        splits.back().items.size() == spec.split_files_max) {
      splits.emplace_back();
      split_bytes = item.size_bytes;
    }
    splits.back().items.push_back(item);
  }
  return {std::from_range, splits | std::views::as_rvalue};
}

ChunkPlan plan_chunk(const PartitionsSpec& spec, std::uint64_t rows, std::vector<Sample> samples) {
  if (spec.buckets) return {.buckets = *spec.buckets};
  // The share of samples that are distinct is that of the rows which will be left after rollup.
  const std::size_t picked = samples.size();
  std::ranges::sort(samples, {}, &Sample::identity);
  samples.erase(std::ranges::unique(samples, {}, &Sample::identity).begin(), samples.end());
  if (picked > 0) rows = static_cast<std::uint64_t>(__uint128_t{rows} * samples.size() / picked);

  const auto buckets = static_cast<std::uint32_t>(divide_rounding_up(rows, spec.target_rows));
  if (spec.kind == PartitionsSpec::Kind::kHashed) return {.buckets = std::max(buckets, 1U)};
  ChunkPlan plan = {.bounds = choose_bounds(std::move(samples), buckets)};
  plan.buckets = static_cast<std::uint32_t>(plan.bounds.size() + 1);
  return plan;
}

ShufflePlan::ShufflePlan(PartitionsSpec spec, std::vector<StepResult> reads,
                         std::uint32_t steps_max)
    : spec_(std::move(spec)), steps_max_(steps_max) {
  std::set<std::string> seen;
  std::map<Interval, std::vector<Sample>> samples;
  for (StepResult& read : reads) {
    for (const std::string& name : read.discovered) {
      if (seen.insert(name).second) discovered_.push_back(name);
    }
    for (const Run& run : read.runs) chunks_[run.chunk].runs.push_back(run);
    for (auto& [chunk, more] : read.samples) {
      samples[chunk].append_range(more | std::views::as_rvalue);
    }
  }
  for (auto& [interval, chunk] : chunks_) {
    chunk.plan = plan_chunk(spec_, rows_in(chunk.runs), std::move(samples[interval]));
  }
}

std::vector<Step> ShufflePlan::cuts() const {
  auto uncut = chunks_ | std::views::values | std::views::filter([this](const ChunkToCut& chunk) {
                 return needs_cutting(chunk.plan);
               });
  std::uint64_t rows = 0;
  for (const ChunkToCut& chunk : uncut) rows += rows_in(chunk.runs);
  Dealer dealer(rows, steps_max_);
  std::vector<CutStep> steps;
  for (const auto& [plan, runs] : uncut) {
    for (const Run& run : runs) {
      if (dealer.starts_share(run.rows)) steps.emplace_back();
      std::vector<ChunkToCut>& chunks = steps.back().chunks;
      if (chunks.empty() || &run == runs.data()) chunks.push_back({.plan = plan});
      chunks.back().runs.push_back(run);
    }
  }
  return {std::from_range, steps | std::views::as_rvalue};
}

std::vector<Step> ShufflePlan::merges(std::span<const StepResult> cuts) const {
  std::map<std::pair<Interval, std::uint32_t>, std::vector<Run>> buckets;
  std::uint64_t rows = 0;
  const auto add = [&](std::span<const Run> runs) {
    for (const Run& run : runs) buckets[{run.chunk, run.bucket}].push_back(run);
    rows += rows_in(runs);
  };
  std::uint64_t rows_read = 0;
  for (const auto& [plan, runs] : chunks_ | std::views::values) {
    rows_read += rows_in(runs);
    if (!needs_cutting(plan)) add(runs);
  }
  for (const StepResult& cut : cuts) add(cut.runs);
  ensure(rows == rows_read, "cutting runs changed the number of rows");

  Dealer dealer(rows, steps_max_);
  std::vector<MergeStep> steps;
  for (auto& [place, runs] : buckets) {
    if (dealer.starts_share(rows_in(runs))) steps.push_back({.discovered = discovered_});
    steps.back().buckets.push_back(
        {.partitioning = partitioning_of(chunks_.at(place.first).plan, place.second),
         .runs = std::move(runs)});
  }
  return {std::from_range, steps | std::views::as_rvalue};
}

Partitioning ShufflePlan::partitioning_of(const ChunkPlan& plan, std::uint32_t bucket) const {
  if (spec_.kind == PartitionsSpec::Kind::kHashed) {
    return {.dimensions = spec_.dimensions,
            .share = HashBucket{.bucket = bucket, .buckets = plan.buckets}};
  }
  KeyRange range;
  if (bucket > 0) range.start = plan.bounds[bucket - 1];
  if (bucket < plan.bounds.size()) range.end = plan.bounds[bucket];
  return {.dimensions = spec_.dimensions, .share = std::move(range)};
}

}  // namespace ogham
