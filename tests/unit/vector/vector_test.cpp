#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/wire.h"
#include "vector/dictionary.h"
#include "vector/explode.h"
#include "vector/key_table.h"
#include "vectors.h"

namespace ogham {
namespace {

/// Rows a, [b, c], NULL and [d, e].
Vector multi_value() {
  VectorBuilder builder(kStringType);
  builder.append_rows(vector_of(kStringType, {"a", "b", "c"}));
  builder.join_last(2);
  builder.append_rows(vector_of(kStringType, {{}, "d", "e"}));
  builder.join_last(2);
  return builder.finish();
}

TEST(Vector, TakesRowsOfEveryShape) {
  const Vector flat = vector_of(kStringType, {"a", {}, "c"});
  Vector encoded = Vector::encoded(make_dictionary(flat), 3);
  std::ranges::iota(encoded.mutable_ids(), 0U);
  const std::vector<std::uint32_t> rows = {2, 2, 1};
  for (const Vector& vector : {flat, encoded}) {
    EXPECT_EQ(values_of(vector.take(Rows::list(rows))), (Values{"c", "c", {}}));
    EXPECT_EQ(values_of(vector.take(Rows::range(1, 2)).flatten()), (Values{{}, "c"}));
  }
  const Vector list = multi_value().take(Rows::range(1, 2));
  EXPECT_EQ(values_of(list.elements()), (Values{"b", "c", {}}));
  EXPECT_EQ(list.offsets()[1], 2);
}

TEST(Vector, ExplodesIntoEveryCombination) {
  const Vector numbers = vector_of(kLongType, {1, 2, 3, 4});
  const std::vector<std::uint32_t> columns = {0, 2};
  const Batch rows = {.columns = {multi_value(), numbers, multi_value()}, .rows = 4};
  const Batch all = explode(rows, columns).batch;
  EXPECT_EQ(values_of(all.columns[0]), (Values{"a", "b", "b", "c", "c", {}, "d", "d", "e", "e"}));
  EXPECT_EQ(values_of(all.columns[1]), (Values{1, 2, 2, 2, 2, 3, 4, 4, 4, 4}));
  EXPECT_EQ(values_of(all.columns[2]), (Values{"a", "b", "c", "b", "c", {}, "d", "e", "d", "e"}));
}

TEST(Batch, TravelsWholeAndRefusesEveryTruncation) {
  const Batch sent = {.columns = {multi_value(), vector_of(kDoubleType, {1.5, {}, -0.25, 3.0}),
                                  Vector::constant(kStringType, "k", 4)},
                      .rows = 4};
  const std::string bytes = serialise(sent);
  const auto received = deserialise<Batch>(bytes);
  EXPECT_EQ(values_of(received.columns[0].elements()), values_of(sent.columns[0].elements()));
  EXPECT_TRUE(std::ranges::equal(received.columns[0].offsets(), sent.columns[0].offsets()));
  EXPECT_EQ(values_of(received.columns[1]), values_of(sent.columns[1]));
  EXPECT_EQ(values_of(received.columns[2]), values_of(sent.columns[2]));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(deserialise<Batch>(bytes.substr(0, size)), Error);
  }
}

TEST(KeyTable, NumbersTuplesAsAMapDoes) {
  std::mt19937_64 random(5);
  KeyTable table({kLongType, kStringType});
  std::map<Values, std::uint32_t> expected;
  for (int batch = 0; batch < 40; ++batch) {
    Values longs;
    Values strings;
    for (int row = 0; row < 300; ++row) {
      // NULLs come only once the table has rows without them.
      const auto is_null = [&] { return batch > 5 && random() % 10 == 0; };
      longs.push_back(is_null() ? Value() : static_cast<std::int64_t>(random() % 60));
      strings.push_back(is_null() ? Value() : std::string(random() % 60, 'x'));
    }
    const std::vector keys = {vector_of(kLongType, longs), vector_of(kStringType, strings)};
    std::vector<std::uint32_t> found(longs.size());
    std::vector<std::uint32_t> numbers(longs.size());
    const std::size_t known = table.size();
    table.find(keys, found);
    table.insert(keys, numbers);
    for (std::size_t row = 0; row < longs.size(); ++row) {
      const auto entry = expected.emplace(Values{longs[row], strings[row]}, expected.size()).first;
      ASSERT_EQ(numbers[row], entry->second);
      ASSERT_EQ(found[row], entry->second < known ? entry->second : KeyTable::kAbsent);
    }
    const std::vector<Vector> stored = table.keys(Rows::list(numbers));
    ASSERT_EQ(values_of(stored[0]), longs);
    ASSERT_EQ(values_of(stored[1]), strings);
  }
}

TEST(KeyTable, HasOneZeroAndOneNaN) {
  KeyTable table({kDoubleType});
  std::vector<std::uint32_t> numbers(5);
  table.insert(std::vector{vector_of(kDoubleType, {0.0, -0.0, std::nan("1"), -std::nan("2"), {}})},
               numbers);
  EXPECT_EQ(numbers, (std::vector<std::uint32_t>{0, 0, 1, 1, 2}));
}

}  // namespace
}  // namespace ogham
