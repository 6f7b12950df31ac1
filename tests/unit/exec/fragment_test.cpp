// Fragments over real segments, for what SQL cannot see: which rows are read, how groups are
// merged, and what memory is held.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "base/error.h"
#include "exec/fragment_runner.h"
#include "exec/stream.h"
#include "segment/writer.h"
#include "vectors.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

std::shared_ptr<const Segment> segment_of(std::span<const Field> fields,
                                          const std::vector<Values>& columns) {
  const Vector times = Vector::constant(kTimestampType, 0, columns[0].size());
  std::vector<EncodedColumn> encoded = {encode_column(std::string(kTimeColumn), times)};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    encoded.push_back(encode_column(fields[i].name, vector_of(fields[i].type, columns[i])));
  }
  return open_segment_bytes(write_segment_bytes(encoded), "test");
}

Expr equals(std::size_t column, const std::string& text) {
  return make_call(functions::kEqual, kBooleanType,
                   {make_column(column, kStringType), make_literal(text, kStringType)});
}

class Fragments : public testing::Test {
 protected:
  std::vector<Values> run(FragmentRunner& runner, Expr filter, AggregateStep step) {
    const Fragment fragment = {.datasource = "t",
                               .intervals = {kEternity},
                               .columns = fields_,
                               .filter = std::move(filter),
                               .output = std::move(step),
                               .finishes_aggregates = true};
    const auto stream = runner.run(fragment, slices_, context_);
    std::vector<Values> rows;
    while (const std::optional<FragmentPiece> piece = stream->next()) {
      rows.append_range(rows_of(*stream_of(in_pieces(piece->rows))));
    }
    stats_ = stream->stats();
    std::ranges::sort(rows);
    return rows;
  }

  /// Adds a segment of random rows, and keeps for each loc its sum and its distinct items.
  void add_random_segment(std::size_t rows, std::uint64_t locs) {
    std::vector<Values> columns(3);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto text = [&](std::uint64_t count) {
        const std::uint64_t number = random_() % count;
        return number == 0 ? Value() : std::to_string(number);
      };
      Totals& totals = totals_[columns[0].emplace_back(text(locs))];
      if (!is_null(columns[1].emplace_back(text(20'000)))) totals.items.insert(columns[1].back());
      totals.sum += std::get<std::int64_t>(columns[2].emplace_back(static_cast<std::int64_t>(row)));
    }
    slices_.push_back({.segment = segment_of(fields_, columns)});
  }

  std::vector<Values> expected_totals() const {
    std::vector<Values> rows;
    rows.reserve(totals_.size());
    for (const auto& [loc, totals] : totals_) {
      rows.push_back({loc, totals.sum, static_cast<std::int64_t>(totals.items.size())});
    }
    return rows;
  }

  std::vector<Values> run_totals(FragmentRunner& runner) {
    const AggregateCall items = resolve_aggregate("count", {make_column(1, kStringType)}, true);
    return run(runner, make_conjunction({}),
               {.keys = {make_column(0, kStringType)}, .aggregates = {sum_, items}});
  }

  struct Totals {
    std::int64_t sum = 0;
    std::set<Value> items;
  };

  std::vector<Field> fields_ = {{.name = "loc", .type = kStringType},
                                {.name = "item", .type = kStringType},
                                {.name = "amount", .type = kLongType}};
  AggregateCall sum_ = resolve_aggregate("sum", {make_column(2, kLongType)});
  std::vector<SegmentSlice> slices_;
  std::map<Value, Totals> totals_;
  std::mt19937_64 random_{6};

  WorkerPool workers_{3};
  MemoryBudget memory_{std::size_t{1} << 30, "maxMemoryBytes"};
  Cancellation cancellation_;
  QueryContext context_ = {.workers = workers_, .memory = memory_, .cancellation = cancellation_};
  MemoryBudget server_memory_{std::size_t{1} << 30, "--memory"};
  FragmentRunner runner_{server_memory_};
  FragmentStats stats_;
};

std::string bitmap_of(const Segment& segment, std::string_view name, std::string_view value) {
  const Column& column = *segment.find_column(name);
  std::vector<std::uint64_t> bits(1);
  column.index()->add_rows(column.dictionary()->lower_bound(value), bits);
  std::string text;
  for (std::size_t row = 0; row < segment.row_count(); ++row) text += "01"[(bits[0] >> row) & 1];
  return text;
}

TEST_F(Fragments, TwoBitmapsLeaveOneRowToRead) {
  // Amounts are powers of two, so a sum names its rows.
  const auto segment = segment_of(fields_, {{"北京", "北京", "上海", "上海", "广州", "北京"},
                                            {"书", "电脑", "电脑", "手机", "书", "手机"},
                                            {1, 2, 4, 8, 16, 32}});
  ASSERT_EQ(bitmap_of(*segment, "loc", "北京"), "110001");
  ASSERT_EQ(bitmap_of(*segment, "item", "电脑"), "011000");

  slices_ = {{.segment = segment}};
  context_.index_use = IndexUse::kAlways;
  const Expr both = make_conjunction({equals(0, "北京"), equals(1, "电脑")});
  EXPECT_THAT(run(runner_, both, {.aggregates = {sum_}}), ElementsAre(Values{2}));
  EXPECT_THAT(stats_.indexed_columns, UnorderedElementsAre("loc", "item"));
  EXPECT_THAT(stats_.scanned_columns, ElementsAre());
  EXPECT_EQ(stats_.rows_matched, 1);
}

TEST_F(Fragments, RareValuesUseTheIndexAndCommonOnesAScan) {
  add_random_segment(12'000, 4);
  const std::string item = std::get<std::string>(*totals_.begin()->second.items.begin());
  run(runner_, equals(1, item), {.aggregates = {sum_}});
  EXPECT_THAT(stats_.indexed_columns, ElementsAre("item"));
  run(runner_, equals(0, "1"), {.aggregates = {sum_}});
  EXPECT_THAT(stats_.scanned_columns, ElementsAre("loc"));
  run(runner_, equals(0, "absent"), {.aggregates = {sum_}});
  EXPECT_EQ(stats_.segments_ruled_out, 1);
  EXPECT_EQ(stats_.rows_in_intervals, 0);
}

TEST_F(Fragments, SharedIdsFollowSegmentsAsTheyComeAndGo) {
  for (int round = 0; round < 2; ++round) {
    slices_.clear();
    totals_.clear();
    add_random_segment(12'000, 80'000);
    for (const std::uint64_t locs : {80'000U, 50U}) {
      add_random_segment(12'000, locs);
      ASSERT_EQ(run_totals(runner_), expected_totals());
      EXPECT_GT(server_memory_.used_bytes(), 0);
    }
  }
  EXPECT_EQ(memory_.used_bytes(), 0);
}

TEST_F(Fragments, GroupsMergeByValueWhenSharedIdsDoNotFit) {
  add_random_segment(12'000, 80'000);
  add_random_segment(12'000, 80'000);
  MemoryBudget little(100'000, "--memory");
  FragmentRunner runner(little);
  EXPECT_EQ(run_totals(runner), expected_totals());
  EXPECT_EQ(little.used_bytes(), 0);
}

TEST_F(Fragments, AQueryOverItsLimitFailsAndGivesItsMemoryBack) {
  add_random_segment(12'000, 80'000);
  Reservation taken(memory_);
  taken.resize(memory_.limit_bytes() - 100'000);
  EXPECT_THAT([&] { run_totals(runner_); }, ThrowsMessage<Error>(HasSubstr("maxMemoryBytes")));
  EXPECT_EQ(memory_.used_bytes(), taken.bytes());
}

TEST_F(Fragments, AnExpressionOfFewIntegersFailsOnlyForRowsThatReachIt) {
  Values amounts;
  for (int row = 0; row < 900; ++row) amounts.push_back(Values{-1, {}, 1}[row % 3]);
  const Values texts(amounts.size(), "a");
  slices_ = {{.segment = segment_of(fields_, {texts, texts, amounts})}};
  const AggregateCall count = resolve_aggregate("count", {});
  // The bounds allow an amount of 0, which no row has.
  for (const std::string_view function : {"multiply", "divide"}) {
    const Expr key =
        make_call(function, kLongType, {make_literal(6, kLongType), make_column(2, kLongType)});
    EXPECT_THAT(run(runner_, make_conjunction({}), {.keys = {key}, .aggregates = {count}}),
                ElementsAre(Values{{}, 300}, Values{-6, 300}, Values{6, 300}));
  }
}

TEST_F(Fragments, OnlyAFinalSumCanOverflow) {
  constexpr std::int64_t kHuge = std::int64_t{3} << 61;
  const auto add_segment = [&](const Values& amounts) {
    slices_.push_back({.segment = segment_of(fields_, {{"a", "a"}, {"x", "y"}, amounts})});
  };
  const AggregateStep by_loc = {.keys = {make_column(0, kStringType)}, .aggregates = {sum_}};
  add_segment({kHuge, kHuge});
  EXPECT_THAT([&] { run(runner_, make_conjunction({}), by_loc); },
              ThrowsMessage<Error>(HasSubstr("does not fit")));
  add_segment({-kHuge, 5 - kHuge});
  EXPECT_THAT(run(runner_, make_conjunction({}), by_loc), ElementsAre(Values{"a", 5}));
  EXPECT_THAT(run(runner_, make_conjunction({}), {.aggregates = {sum_}}), ElementsAre(Values{5}));
}

}  // namespace
}  // namespace ogham
