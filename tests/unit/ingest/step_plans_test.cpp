#include "ingest/step_plans.h"

#include <gmock/gmock.h>

namespace ogham {
namespace {

using testing::ElementsAre;
using Kind = PartitionsSpec::Kind;

std::vector<std::size_t> split_sizes(const std::vector<std::uint64_t>& sizes, SubtaskSpec spec) {
  std::vector<InputItem> items;
  items.reserve(sizes.size());
  for (const std::uint64_t size : sizes) items.push_back({.size_bytes = size});
  std::vector<std::size_t> counts;
  for (const Step& step : plan_reads(items, spec)) {
    counts.push_back(std::get<ReadStep>(step).items.size());
  }
  return counts;
}

TEST(Splits, KeepToTheirLimitsAndOccupyEverySubtask) {
  EXPECT_THAT(split_sizes({5, 5, 5, 5, 5, 5}, {.concurrent_max = 3}), ElementsAre(2, 2, 2));
  EXPECT_THAT(split_sizes({0, 0}, {.concurrent_max = 9}), ElementsAre(1, 1));
  EXPECT_THAT(split_sizes({90, 30, 30, 30}, {.concurrent_max = 2}), ElementsAre(1, 3));
  EXPECT_THAT(split_sizes({4, 6, 50, 1, 1}, {.split_bytes_max = 10}), ElementsAre(2, 1, 2));
  EXPECT_THAT(split_sizes({1, 1, 1, 1, 1}, {.split_files_max = 2}), ElementsAre(2, 2, 1));
}

TEST(ChunkPlans, CountRowsThatWillRollUpOnce) {
  std::vector<Sample> samples;
  samples.reserve(100);
  for (std::uint64_t i = 0; i < 100; ++i) samples.push_back({.identity = i % 25});
  EXPECT_EQ(plan_chunk({.kind = Kind::kHashed, .target_rows = 1000}, 40'000, samples).buckets, 10);
  EXPECT_EQ(plan_chunk({.kind = Kind::kHashed, .target_rows = 1000}, 3, {}).buckets, 1);
  EXPECT_EQ(plan_chunk({.kind = Kind::kRange, .target_rows = 1000}, 3, {}).buckets, 1);
}

TEST(ShufflePlans, CutOnlyChunksOfSeveralBucketsAndMergeEachBucketOnce) {
  constexpr Interval kSmall = {0, 1};
  constexpr Interval kLarge = {1, 2};
  const std::vector<StepResult> reads = {
      {.runs = {{"a", kSmall, 0, 5}, {"b", kLarge, 0, 10}}, .discovered = {"x", "y"}},
      {.runs = {{"c", kLarge, 0, 10}}, .discovered = {"z", "x"}}};
  const ShufflePlan plan({.kind = Kind::kHashed, .target_rows = 10}, reads, 2);
  ASSERT_EQ(plan.cuts().size(), 2);
  EXPECT_EQ(std::get<CutStep>(plan.cuts()[1]).chunks.at(0).runs.at(0).name, "c");

  const std::vector<StepResult> cuts = {{.runs = {{"b0", kLarge, 0, 4}, {"b1", kLarge, 1, 6}}},
                                        {.runs = {{"c1", kLarge, 1, 10}}}};
  const std::vector<Step> merges = plan.merges(cuts);
  ASSERT_EQ(merges.size(), 2);
  EXPECT_EQ(std::get<MergeStep>(merges[0]).buckets.size(), 2);
  const auto& last = std::get<MergeStep>(merges[1]);
  EXPECT_THAT(last.discovered, ElementsAre("x", "y", "z"));
  EXPECT_EQ(last.buckets.at(0).runs.size(), 2);
  EXPECT_EQ(last.buckets[0].partitioning, (Partitioning{.share = HashBucket{1, 2}}));
}

}  // namespace
}  // namespace ogham
