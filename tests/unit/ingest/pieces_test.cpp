#include <numeric>
#include <random>
#include <ranges>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/limits.h"
#include "ingest/live/merge_policy.h"
#include "ingest/live/piece_writer.h"
#include "ingest/live/sealer.h"
#include "named_rows.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

/// A sequence whose slots fit around the chunks that exist.
struct Pieces : testing::Test {
  SlotGrants allocate(const std::vector<SlotWish>& wishes) {
    if (is_down) fail(ErrorKind::kUnavailable, "The Overlord is down.");
    for (const auto [time, preferred] : wishes) {
      const auto after = chunks.upper_bound(time);
      Interval chunk = preferred;
      if (after != chunks.end() && after->second.contains(time)) continue;
      if (after != chunks.end()) chunk.end = std::min(chunk.end, after->second.start);
      if (after != chunks.begin()) chunk.start = std::max(chunk.start, std::prev(after)->first);
      if (existing) chunk = existing->bucket(time);
      chunks[chunk.end] = chunk;
      grants.slots.push_back({.number = static_cast<std::uint32_t>(chunks.size()), .rows = chunk});
    }
    ++grants.change;
    return grants;
  }

  SealedRows seal(const std::vector<std::string>& texts) {
    if (!sealer) {
      sealer.emplace(
          schema.sink, 10,
          [this](const std::vector<SlotWish>& wishes, const SinkSpec&) { return allocate(wishes); },
          pool, memory);
    }
    const StreamRows rows = StreamParser(schema, JsonFormat()).parse(messages_of(texts), pool);
    return sealer->seal({&rows, 1});
  }

  SharedPiece merge(std::span<const SharedPiece> pieces, bool is_final = true) {
    std::vector<PieceInput> inputs;
    for (const SharedPiece& piece : pieces) inputs.push_back(PieceInput::of(*piece));
    return make_piece({.inputs = inputs,
                       .spec = *sealer->spec(),
                       .pool = pool,
                       .memory = memory,
                       .cancellation = Cancellation(),
                       .is_final = is_final});
  }

  DataSchema schema = discovering_schema();
  WorkerPool pool{2};
  MemoryBudget budget{1 << 30, "--memory"};
  LiveMemory memory{budget};
  std::optional<Sealer> sealer;

  bool is_down = false;
  std::optional<Granularity> existing;
  std::map<Millis, Interval> chunks;
  SlotGrants grants;
};

struct RandomPieces : Pieces, testing::WithParamInterface<bool> {
  std::string next_row(int round) {
    const auto time = static_cast<Millis>(random() % (3 * kMillisPerDay)) - kMillisPerDay;
    const auto amount = static_cast<std::int64_t>(random() % 100);
    NamedRow key = {{"__time", Granularity::named("hour").bucket(time).start}};
    std::string text = fmt::format(R"({{"__time":{},"n":{})", time, amount);
    if (const std::size_t tags = random() % 3; tags > 0) {
      text += tags == 1 ? R"(,"tags":"a")" : R"(,"tags":["b","a"])";
      key["tags"] = tags == 1 ? "a" : "a|b";
    }
    if (round > 30 && random() % 2 == 0) {  // It starts as LONG, and ends as DOUBLE.
      const double late = round < 80 ? 1 : 0.5 * static_cast<double>(random() % 3);
      text += fmt::format(R"(,"late":{})", late);
      key["late"] = late;
    }
    text += "}";
    const auto same = schema.sink.rollup ? expected.find(key) : expected.end();
    (same == expected.end() ? expected.emplace(key, 0) : same)->second += amount;
    return text;
  }

  std::mt19937 random{3};
  std::multimap<NamedRow, std::int64_t> expected;
};

TEST_P(RandomPieces, HoldTheSameRowsHoweverTheyAreMerged) {
  schema.sink.rollup = GetParam();
  schema.sink.query_granularity = Granularity::named("hour");
  schema.sink.columns.push_back({.field = {"tags", kStringType}});
  schema.sink.columns.push_back({.field = {"sum", kLongType}, .combiner = "sum"});
  schema.rows.metrics.push_back(
      {.column = schema.sink.columns.back(), .input_type = kLongType, .field = "n"});
  schema.rows.dimensions.push_back(
      {.field = "tags", .type = kStringType, .list_order = ListOrder::kSorted});
  schema.rows.not_discovered.insert({"n", "tags"});

  std::map<Interval, std::vector<SharedPiece>> slots;
  for (int round = 0; round < 120; ++round) {
    std::vector<std::string> texts(round % 50 == 9 ? 3000 : 1 + (random() % 40));
    for (std::string& text : texts) text = next_row(round);
    for (const auto& [slot, piece] : seal(texts).pieces) {
      std::vector<SharedPiece>& pieces = slots[slot.rows];
      pieces.push_back(piece);
      std::ranges::shuffle(pieces, random);
      if (pieces.size() < 6) continue;
      pieces[2] = merge(std::span(pieces).subspan(2), false);
      pieces.resize(3);
    }
  }

  std::vector<std::pair<NamedRow, std::int64_t>> stored;
  ASSERT_THAT(slots, SizeIs(3));
  for (const auto& [times, pieces] : slots) {
    const SharedPiece whole = merge(pieces);
    EXPECT_THAT(whole->segment().fields(),
                ElementsAre(Field("__time", kTimestampType), Field("tags", kStringType),
                            Field("late", kDoubleType), Field("sum", kLongType)));
    std::tuple<Value, Value, Value> previous;
    for (NamedRow row : named_rows(whole->segment())) {
      EXPECT_TRUE(times.contains(std::get<Millis>(row["__time"])));
      const auto amount = std::get<std::int64_t>(row.extract("sum").mapped());
      stored.emplace_back(row, amount);
      const std::tuple key = {row["__time"], row["tags"], row["late"]};
      EXPECT_LE(std::exchange(previous, key), key);
    }
  }
  std::vector<std::pair<NamedRow, std::int64_t>> wanted(expected.begin(), expected.end());
  std::ranges::sort(stored);
  std::ranges::sort(wanted);
  EXPECT_TRUE(stored == wanted);
  slots.clear();
  EXPECT_EQ(budget.used_bytes(), 0);
}

INSTANTIATE_TEST_SUITE_P(Rollup, RandomPieces, testing::Bool());

TEST_F(Pieces, NumbersThatBecomeTextAreWrittenAsQueriesShowThem) {
  const std::array pieces = {seal({R"({"__time":1,"v":7})"}).pieces[0].second,
                             seal({R"({"__time":2,"v":0.5})"}).pieces[0].second};
  seal({R"({"__time":3,"v":"text"})"});
  NamedRows rows = named_rows(merge(pieces)->segment());
  EXPECT_EQ(rows[0]["v"], Value("7"));
  EXPECT_EQ(rows[1]["v"], Value("0.5"));
}

TEST_F(Pieces, TheOverlordHearsOnlyNewsAndHearsItAgainAfterAFailure) {
  EXPECT_EQ(seal({R"({"__time":1})"}).change, 1);
  is_down = true;
  EXPECT_EQ(seal({R"({"__time":2})"}).change, 1);
  EXPECT_THROW(seal({R"({"__time":3,"v":1})"}), Error);
  is_down = false;
  EXPECT_EQ(seal({R"({"__time":3,"v":1})"}).change, 2);
  EXPECT_EQ(seal({R"({"__time":3,"v":1.5})"}).change, 3);
  EXPECT_EQ(seal({R"({"__time":3,"v":1})"}).change, 3);
}

std::vector<std::string> a_row_every(Millis step, int rows) {
  std::vector<std::string> texts(rows);
  for (int i = 0; i < rows; ++i) texts[i] = fmt::format(R"({{"__time":{}}})", i * step);
  return texts;
}

std::size_t rows_in(const SealedRows& sealed) {
  std::size_t rows = 0;
  for (const auto& [slot, piece] : sealed.pieces) rows += piece->rows();
  return rows;
}

TEST_F(Pieces, WildTimesShareSlotsAndNoneIsLost) {
  const SealedRows sealed = seal(a_row_every(500 * kMillisPerDay, 5000));
  EXPECT_EQ(rows_in(sealed), 5000);
  EXPECT_LE(sealed.pieces.size(), 20);
  EXPECT_TRUE(sealed.is_full);
}

TEST_F(Pieces, RowsFitShorterChunksThatExist) {
  existing = Granularity::named("hour");
  const SealedRows sealed = seal(a_row_every(kMillisPerMinute, 24 * 60));
  EXPECT_EQ(rows_in(sealed), 24 * 60);
  EXPECT_THAT(sealed.pieces, SizeIs(24));
  EXPECT_EQ(sealed.change, 2);
}

TEST_F(Pieces, ColumnsBeyondTheLimitAreReported) {
  std::string wide = R"({"__time":1)";
  for (std::size_t i = 1; i < limits().columns; ++i) wide += fmt::format(R"(,"{}":0)", i);
  EXPECT_FALSE(seal({wide + "}"}).is_full);
  const SealedRows sealed = seal({R"({"__time":1,"1":1})", R"({"__time":1,"one more":1})"});
  EXPECT_EQ(sealed.counts.processed, 1);
  EXPECT_EQ(sealed.counts.processed_with_error, 1);
  EXPECT_THAT(sealed.rejects.at(0).cause, testing::HasSubstr("one more"));
  EXPECT_TRUE(sealed.is_full);
}

TEST(ChooseChunks, TheComingYearSharesNoChunkWithWildTimes) {
  std::vector<Millis> times;
  for (Millis day = -100'000; day <= 100'000; day += 200) times.push_back(day * kMillisPerDay);
  const std::vector<Interval> chunks = choose_chunks(times, Granularity::named("day"), 9, 1);
  EXPECT_THAT(chunks, testing::Contains(Interval(0, kMillisPerDay)));
  EXPECT_LE(chunks.size(), 9);
}

TEST(MergePolicy, KeepsPiecesFewAndRewritesRowsSeldom) {
  for (const bool is_quiet : {false, true}) {
    std::mt19937 random(5);
    std::vector<std::size_t> pieces;
    std::size_t written = 0;
    for (int round = 0; round < 5000; ++round) {
      pieces.push_back(1 + (random() % 2000));
      while (true) {
        const std::vector<std::size_t> chosen = choose_merge(pieces, is_quiet);
        if (chosen.empty()) break;
        std::size_t rows = 0;
        for (const std::size_t piece : chosen) rows += std::exchange(pieces[piece], 0);
        std::erase(pieces, 0);
        pieces.push_back(rows);
        written += rows;
      }
      ASSERT_LE(pieces.size(), is_quiet ? 7 : 35);
    }
    EXPECT_LE(written, std::reduce(pieces.begin(), pieces.end()) * (is_quiet ? 25 : 5));
  }
  EXPECT_THAT(choose_merge(std::array{1'000'000UZ, 1000UZ}, true), IsEmpty());
}

}  // namespace
}  // namespace ogham
