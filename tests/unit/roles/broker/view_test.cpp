#include "roles/broker/view.h"

#include <random>
#include <ranges>
#include <set>

#include <gmock/gmock.h>

#include "records.h"
#include "roles/broker/cache_key.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using Found = std::vector<std::pair<SegmentId, Interval>>;

Found found_in(const TableView::Selection& selection) {
  Found found;
  for (const Slice& slice : selection.slices) found.emplace_back(slice.segment->id, slice.interval);
  return found;
}

/// From one timeline of all the segments.
Found visible_in(const std::map<SegmentId, SegmentRecord>& used, Interval interval) {
  std::vector<SegmentRecord> due(
      std::from_range, used | std::views::values | std::views::filter(&SegmentRecord::due));
  const std::vector<TimelineEntry> entries(
      std::from_range, due | std::views::transform(&SegmentRecord::timeline_entry));
  const Timeline timeline(entries);
  Found found;
  for (const Timeline::Span& span : timeline.lookup(interval)) {
    for (const std::uint32_t entry : span.entries) {
      if (is_readable(due[entry])) found.emplace_back(due[entry].id, span.interval);
    }
  }
  return found;
}

std::size_t count_segments(const Found& found) {
  return std::set<SegmentId>(std::from_range, found | std::views::keys).size();
}

TEST(TableView, AgreesWithOneTimelineThroughAnyChanges) {
  std::mt19937_64 random(11);
  const auto below = [&](std::uint64_t end) { return static_cast<Millis>(random() % end); };
  std::map<SegmentId, SegmentRecord> used;
  TableView view;
  std::size_t most_blocks = 0;
  for (int round = 0; round < 400; ++round) {
    std::map<SegmentId, SegmentRecord> changes;
    for (Millis left = 1 + below(5); left > 0; --left) {
      const Millis start = below(400);
      SegmentRecord segment = due_segment({start, start + 1 + below(below(8) == 0 ? 30 : 2)},
                                          below(4), static_cast<std::uint32_t>(below(2)));
      if (!used.empty() && below(2) == 0) {
        segment = std::next(used.begin(), below(used.size()))->second;
        segment.used = below(4) == 0;
      }
      segment.due = below(5) != 0;
      segment.cold = below(10) == 0;
      changes[segment.id] = segment;
    }
    for (const auto& [id, segment] : changes) used[id] = segment;
    std::erase_if(used, [](const auto& entry) { return !entry.second.used; });
    view = view.with({std::from_range, changes | std::views::values}, /*block_segments=*/3);
    most_blocks = std::max(most_blocks, view.blocks().size());

    const Millis start = below(400);
    const Interval interval = {start, start + 1 + below(100)};
    const TableView::Selection selection = view.select(std::span(&interval, 1));
    const Found expected = visible_in(used, interval);
    ASSERT_EQ(found_in(selection), expected) << round;
    ASSERT_EQ(selection.pruned_by_time,
              count_segments(visible_in(used, kEternity)) - count_segments(expected));
    ASSERT_EQ(view.used_segments(), used.size());
    for (const auto& [id, segment] : changes) ASSERT_EQ(view.find(id) != nullptr, segment.used);
  }
  EXPECT_GT(most_blocks, 10);
}

TEST(TableView, SharesWhatAChangeLeavesAlone) {
  std::vector<SegmentRecord> days;
  days.reserve(100);
  for (Millis day = 0; day < 100; ++day) days.push_back(due_segment({day, day + 1}));
  const TableView before = TableView().with(days, 10);
  const TableView after = before.with({due_segment({42, 43}, 2)}, 10);
  ASSERT_EQ(before.blocks().size(), 10);
  EXPECT_EQ(std::ranges::count_if(
                before.blocks(),
                [&](const auto& block) { return std::ranges::contains(after.blocks(), block); }),
            9);
}

TEST(TableView, OrdersColumnsByPublicationAcrossBlocks) {
  SegmentRecord earlier_day = due_segment({0, 1}, 2);
  earlier_day.fields = std::make_shared<const std::vector<Field>>(
      std::vector<Field>{earlier_day.fields->front(), {"extra", kStringType}, {"n", kDoubleType}});
  const TableView view = TableView().with({earlier_day, due_segment({1, 2}, 1)}, 1);
  EXPECT_THAT(view.schema()->fields,
              ElementsAre(earlier_day.fields->front(), Field{"n", kDoubleType},
                          Field{"extra", kStringType}));
}

Expr compare(std::string_view function, std::size_t column, std::int64_t value) {
  const Type type = column == 0 ? kTimestampType : kLongType;
  return make_call(function, kBooleanType, {make_column(column, type), make_literal(value, type)});
}

Fragment count_between(Millis start, Millis end, std::int64_t least = 0) {
  return {.datasource = "t",
          .intervals = {{start, end}},
          .columns = *due_segment({}).fields,
          .filter = make_conjunction({compare(functions::kGreaterOrEqual, 0, start),
                                      compare(functions::kLess, 0, end),
                                      compare(functions::kGreaterOrEqual, 1, least)}),
          .output = AggregateStep{.aggregates = {resolve_aggregate("count", {})}}};
}

TEST(CacheKeys, IgnoreAWindowUnlessItCutsTheSlice) {
  const SegmentRecord segment = due_segment({10, 20});
  const auto key = [&](Millis start, Millis end) {
    return CacheKeys(count_between(start, end)).of({&segment, segment.id.interval});
  };
  EXPECT_EQ(key(0, 30), key(10, 20));
  EXPECT_EQ(key(15, 30), key(15, 40));
  EXPECT_EQ(std::set({key(0, 30), key(11, 30), key(12, 30), key(0, 19)}).size(), 4);
}

TEST(CacheKeys, CoverWhateverElseDecidesTheResult) {
  const SegmentRecord segment = due_segment({10, 20});
  const Fragment fragment = count_between(0, 30);
  const auto key_with = [&](const auto& change) {
    SegmentRecord other_segment = segment;
    Fragment other_fragment = fragment;
    change(*other_segment.file, other_fragment);
    return CacheKeys(other_fragment).of({&other_segment, segment.id.interval});
  };
  const std::vector<std::string> keys = {
      key_with([](StoredFile&, Fragment&) {}),
      key_with([](StoredFile& file, Fragment&) { ++file.hash; }),
      key_with([](StoredFile& file, Fragment&) { file.key += "2"; }),
      key_with([](StoredFile&, Fragment& other) { other = count_between(0, 30, -5); }),
      key_with([](StoredFile&, Fragment& other) { other.columns[1].type = kDoubleType; }),
      key_with([](StoredFile&, Fragment& other) { other.intervals = {{0, 12}, {14, 30}}; }),
      key_with([](StoredFile&, Fragment& other) { other.output = AggregateStep(); }),
      CacheKeys(fragment).of({&segment, {10, 15}}),  // A newer version hides the rest.
  };
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size());
}

}  // namespace
}  // namespace ogham
