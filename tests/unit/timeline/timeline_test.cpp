#include "timeline/timeline.h"

#include <algorithm>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "timeline/segment_id.h"

namespace ogham {
namespace {

using Entries = std::vector<TimelineEntry>;
using Positions = std::set<std::uint32_t>;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Millis kHorizon = 40;

Positions visible_at(const Timeline& timeline, Millis time) {
  Positions visible;
  for (const Timeline::Span& span : timeline.lookup({time, time + 1})) {
    visible.insert_range(span.entries);
  }
  return visible;
}

// The naive model: everything is worked out afresh for one instant.

bool in_complete_set(const Entries& entries, const TimelineEntry& entry) {
  const auto present = std::ranges::count_if(entries, [&](const TimelineEntry& other) {
    return other.chunk == entry.chunk && other.version == entry.version &&
           other.partition < entry.core_partitions;
  });
  return present == entry.core_partitions;
}

Millis winning_version(const Entries& entries, Millis time) {
  Millis winner = -1;
  for (const TimelineEntry& entry : entries) {
    if (entry.chunk.contains(time) && in_complete_set(entries, entry)) {
      winner = std::max(winner, entry.version);
    }
  }
  return winner;
}

/// Sets of distinct versions over random chunks, with some partitions lost and some appended.
Entries random_entries(std::mt19937& random) {
  Entries entries;
  const Millis sets = random() % 10;
  for (Millis version = 0; version < sets; ++version) {
    const Millis start = random() % (kHorizon - 1);
    const Interval chunk = {start, std::min<Millis>(kHorizon, start + 1 + random() % 20)};
    const std::uint32_t core = random() % 4;
    const std::uint32_t partitions = core + random() % 3;
    for (std::uint32_t partition = 0; partition < partitions; ++partition) {
      if (random() % 8 != 0) entries.push_back({chunk, version, partition, core});
    }
  }
  std::ranges::shuffle(entries, random);
  return entries;
}

TEST(Timeline, AgreesWithANaiveModel) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const Entries entries = random_entries(random);
    const Timeline timeline(entries);

    Positions hidden;
    for (std::uint32_t i = 0; i < entries.size(); ++i) hidden.insert(i);
    for (Millis time = -1; time <= kHorizon; ++time) {
      const Millis winner = winning_version(entries, time);
      Positions visible;
      for (std::uint32_t i = 0; i < entries.size(); ++i) {
        if (!entries[i].chunk.contains(time)) continue;
        if (entries[i].version == winner) visible.insert(i);
        if (entries[i].version >= winner) hidden.erase(i);
      }
      ASSERT_EQ(visible_at(timeline, time), visible) << "seed " << seed << ", time " << time;
    }
    ASSERT_EQ(Positions(std::from_range, timeline.overshadowed()), hidden) << "seed " << seed;
  }
}

TEST(Timeline, ANewerDayHidesOnlyThatDayOfAnOlderMonth) {
  const Timeline timeline(Entries{{{0, 30}, 1, 0, 1}, {{4, 5}, 2, 0, 1}});
  const auto spans = timeline.lookup(kEternity);
  ASSERT_EQ(spans.size(), 3);
  EXPECT_EQ(spans[0].interval, Interval(0, 4));
  EXPECT_EQ(spans[1].version, 2);
  EXPECT_EQ(spans[2].interval, Interval(5, 30));
  EXPECT_EQ(spans[2].chunk, Interval(0, 30));
  EXPECT_THAT(timeline.overshadowed(), IsEmpty());
}

TEST(Timeline, AnOverwriteShowsOnlyOnceItIsComplete) {
  Entries entries = {{{0, 10}, 1, 0, 1}, {{0, 10}, 2, 1, 2}, {{0, 10}, 2, 2, 2}};
  EXPECT_THAT(visible_at(Timeline(entries), 5), ElementsAre(0));
  entries.push_back({{0, 10}, 2, 0, 2});
  EXPECT_THAT(visible_at(Timeline(entries), 5), ElementsAre(1, 2, 3));
  EXPECT_THAT(Timeline(entries).overshadowed(), ElementsAre(0));
}

TEST(Timeline, AGapEndsAtTheNeighbouringChunks) {
  const Timeline timeline(Entries{{{2, 4}, 1, 0, 0}, {{8, 9}, 1, 0, 0}});
  EXPECT_EQ(timeline.gap_around(4, {0, 30}), Interval(4, 8));
  EXPECT_EQ(timeline.gap_around(1, {0, 30}), Interval(0, 2));
  EXPECT_EQ(timeline.gap_around(20, {10, 30}), Interval(10, 30));
}

TEST(SegmentId, LeavesOutPartitionZero) {
  SegmentId id = {.datasource = "clicks", .interval = {0, kMillisPerDay}, .version = 1500};
  const std::string stem =
      "clicks_1970-01-01T00:00:00.000Z_1970-01-02T00:00:00.000Z_1970-01-01T00:00:01.500Z";
  EXPECT_EQ(id.to_string(), stem);
  id.partition = 12;
  EXPECT_EQ(id.to_string(), stem + "_12");
}

}  // namespace
}  // namespace ogham
