#include "ingest/segment_sink.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>

#include <gtest/gtest.h>
#include <unistd.h>

#include "base/hash.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// Its members are in the order by which segments sort.
struct Key {
  Millis time = 0;
  std::vector<Value> tags;
  Value ratio;
  Value late;  // A column that is added half-way.

  auto operator<=>(const Key&) const = default;
};

struct Row {
  Key key;
  std::int64_t amount = 0;

  auto operator<=>(const Row&) const = default;
};

/// Keeps what a sink publishes.
class Store final : public Allocator, public Publisher {
 public:
  Interval chunk_for(Millis /*time*/, Interval preferred) override { return preferred; }
  SegmentId allocate(Interval chunk) override {
    return {.interval = chunk, .partition = partitions_[chunk]++};
  }

  void add(const SegmentFile& file) override {
    EXPECT_EQ(file.hash, hash_bytes(MappedFile(file.path).bytes()));
    segments.emplace_back(file.id, open_segment(file.path));
  }

  std::vector<std::pair<SegmentId, std::shared_ptr<const Segment>>> segments;

 private:
  std::map<Interval, std::uint32_t> partitions_;
};

Batch batch_of(std::span<const Row> rows, bool with_late) {
  std::array builders = {VectorBuilder(kTimestampType), VectorBuilder(kStringType),
                         VectorBuilder(kDoubleType), VectorBuilder(kLongType),
                         VectorBuilder(kStringType)};
  for (const Row& row : rows) {
    builders[0].append(row.key.time);
    for (const Value& tag : row.key.tags) builders[1].append_value(tag);
    builders[1].join_last(row.key.tags.size());
    builders[2].append_value(row.key.ratio);
    builders[3].append(row.amount);
    builders[4].append_value(row.key.late);
  }
  Batch batch{.rows = rows.size()};
  for (VectorBuilder& builder : std::span(builders).first(with_late ? 5 : 4))
    batch.columns.push_back(builder.finish());
  return batch;
}

std::vector<Row> rows_of(const Segment& segment) {
  const auto read = [&](std::string_view name) {
    const Column* column = segment.find_column(name);
    return column == nullptr ? Vector::constant(kStringType, {}, segment.row_count())
                             : column->read(Rows::range(0, segment.row_count())).flatten();
  };
  const std::array columns = {read(kTimeColumn), read("tags"), read("ratio"), read("amount"),
                              read("late")};
  std::vector<Row> rows(segment.row_count());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = {.key = {.time = columns[0].values<Millis>()[i],
                       .ratio = columns[2].value_at(i),
                       .late = columns[4].value_at(i)},
               .amount = columns[3].values<std::int64_t>()[i]};
    const Vector row = columns[1].take(Rows::range(i, 1));
    const Vector& tags = row.is_multi_value() ? row.elements() : row;
    for (std::size_t tag = 0; tag < tags.size(); ++tag)
      rows[i].key.tags.push_back(tags.value_at(tag));
  }
  return rows;
}

struct Case {
  std::size_t rows;
  std::size_t days;
  std::size_t times_per_day;
  bool in_order;  // But for a few stragglers.
  bool rollup;
  std::size_t rows_per_segment;
  std::size_t memory_bytes;
};

std::vector<Row> random_rows(const Case& test, std::mt19937& random) {
  const auto text = [&] {
    return random() % 4 == 0 ? Value() : Value(std::string(random() % 3, 'a'));
  };
  std::vector<Row> rows(test.rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool in_order = test.in_order && random() % 2000 != 0;
    const std::size_t day = in_order ? i * test.days / rows.size() : random() % test.days;
    Key& key = rows[i].key;
    key.time = static_cast<Millis>((day * kMillisPerDay) + (random() % test.times_per_day)) -
               kMillisPerDay;
    key.tags.resize(i > rows.size() / 3 ? 1 + (random() % 2) : 1);
    std::ranges::generate(key.tags, text);
    if (random() % 4 != 0) key.ratio = static_cast<double>(random() % 3) - 1.5;
    if (i >= rows.size() / 2) key.late = text();
    rows[i].amount = static_cast<std::int64_t>(random() % 1000);
  }
  return rows;
}

void load(const Case& test, std::span<const Row> rows, Store& store) {
  std::string folder = testing::TempDir() + "ogham-sink-XXXXXX";
  ASSERT_NE(::mkdtemp(folder.data()), nullptr);
  WorkerPool pool(2);
  MemoryBudget budget(test.memory_bytes, "--memory");
  const Cancellation cancellation;
  const TaskEnvironment environment{.pool = pool,
                                    .memory = budget,
                                    .cancellation = cancellation,
                                    .scratch_folder = folder,
                                    .allocator = store,
                                    .publisher = store};
  TaskMemory memory(budget);
  SegmentSink sink({.columns = {{.field = {"__time", kTimestampType}},
                                {.field = {"tags", kStringType}},
                                {.field = {"ratio", kDoubleType}},
                                {.field = {"amount", kLongType}, .combiner = "sum"}},
                    .rollup = test.rollup,
                    .rows_per_segment = test.rows_per_segment},
                   environment, memory, store, store);
  constexpr std::size_t kStep = 100;
  for (std::size_t first = 0; first < rows.size(); first += kStep) {
    if (first == rows.size() / 2) sink.add_column({.field = {"late", kStringType}});
    sink.add({batch_of(rows.subspan(first, kStep), first >= rows.size() / 2)});
    EXPECT_LE(budget.used_bytes(), test.memory_bytes / 2);
  }
  sink.finish();
  EXPECT_EQ(::rmdir(folder.c_str()), 0) << "scratch files are left";
}

std::vector<Row> expected_rows(std::vector<Row> rows, bool rollup) {
  std::ranges::sort(rows);
  std::vector<Row> expected;
  for (const Row& row : rows) {
    if (rollup && !expected.empty() && expected.back().key == row.key) {
      expected.back().amount += row.amount;
    } else {
      expected.push_back(row);
    }
  }
  return expected;
}

TEST(SegmentSink, StoresTheSameSortedRowsWhateverTheMemory) {
  std::mt19937 random(1);
  for (int round = 0; round < 24; ++round) {
    SCOPED_TRACE(round);
    const Case test{
        .rows = 4000,
        .days = std::array{1U, 8U, 150U}[round % 3],
        .times_per_day = std::array{1U, 3U, 1000U}[random() % 3],
        .in_order = random() % 2 == 0,
        .rollup = round / 3 % 2 == 0,
        .rows_per_segment = std::array{70U, 5000U}[random() % 2],
        .memory_bytes = std::array{20'000U, 150'000U, 400'000U, 100'000'000U}[round / 6]};
    const std::vector<Row> given = random_rows(test, random);
    Store store;
    load(test, given, store);

    std::vector<Row> stored;
    for (const auto& [id, segment] : store.segments) {
      const std::vector<Row> rows = rows_of(*segment);
      ASSERT_TRUE(!rows.empty() && rows.size() <= test.rows_per_segment);
      EXPECT_TRUE(id.interval.contains(rows.front().key.time) &&
                  id.interval.contains(rows.back().key.time));
      EXPECT_NE(segment->find_column("tags")->index(), nullptr);
      stored.append_range(rows);
    }
    EXPECT_TRUE(std::ranges::is_sorted(stored, {}, &Row::key));
    std::ranges::sort(stored);
    EXPECT_TRUE(stored == expected_rows(given, test.rollup));
  }
}

}  // namespace
}  // namespace ogham
