// Sorting by packed words, against sorting by comparison.

#include "exec/operators/sorting.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include "exec/operators/compare_rows.h"
#include "exec/operators/sort_words.h"
#include "vectors.h"

namespace ogham {
namespace {

class Sorting : public testing::Test {
 protected:
  Value random_long(int bits) { return static_cast<std::int64_t>(random_()) >> (64 - bits); }

  Value random_double(int bits) {
    using Limits = std::numeric_limits<double>;
    constexpr std::array kEdges = {0.0, -0.0, Limits::quiet_NaN(), Limits::infinity(),
                                   -Limits::infinity()};
    if (random_() % 10 == 0) return kEdges[random_() % kEdges.size()];
    return static_cast<double>(std::get<std::int64_t>(random_long(bits))) / 8;
  }

  /// A zero byte and the end of a text look alike in a word.
  Value random_text(int bits) {
    std::string text = "shared/";
    for (std::uint64_t left = random_() % (2 + (bits / 3)); left > 0; --left) {
      text += std::string_view("\0a\xFF", 3)[random_() % 3];
    }
    return text;
  }

  Vector random_column(std::size_t rows) {
    const Type type = std::array{kLongType, kDoubleType, kStringType}[random_() % 3];
    const int bits = std::array{1, 3, 12, 40, 64}[random_() % 5];
    const bool has_nulls = random_() % 2 == 0;
    Values values(rows);
    for (Value& value : values) {
      if (has_nulls && random_() % 8 == 0) continue;
      if (type == kLongType) value = random_long(bits);
      if (type == kDoubleType) value = random_double(bits);
      if (type == kStringType) value = random_text(bits);
    }
    return vector_of(type, values);
  }

  void check_random_sort(std::size_t rows) {
    Batch batch = {.rows = rows};
    std::vector<SortKey> keys(1 + (random_() % 4));
    for (std::uint32_t column = 0; column < keys.size(); ++column) {
      batch.columns.push_back(random_column(rows));
      keys[column] = {
          .column = column, .descending = random_() % 2 == 0, .nulls_first = random_() % 2 == 0};
    }
    std::vector<std::uint32_t> expected(rows);
    std::ranges::iota(expected, 0U);
    std::ranges::stable_sort(expected, [&](std::uint32_t a, std::uint32_t b) {
      return compare_rows(batch, a, batch, b, keys) < 0;
    });
    ASSERT_EQ(sorted_order(batch, keys, rows + 1, context_), expected);
    expected.resize(rows / 3);
    ASSERT_EQ(sorted_order(batch, keys, rows / 3, context_), expected);
  }

  std::mt19937_64 random_{11};
  WorkerPool workers_{3};
  MemoryBudget memory_{std::size_t{1} << 40, "the test's memory"};
  Cancellation cancellation_;
  QueryContext context_ = {.workers = workers_, .memory = memory_, .cancellation = cancellation_};
};

TEST_F(Sorting, FewRowsComeInStableOrder) {
  for (std::size_t rows = 0; rows < 900 && !HasFailure(); rows += 3) {
    SCOPED_TRACE(rows);
    check_random_sort(rows);
  }
}

TEST_F(Sorting, RowsOfManyTasksComeInStableOrder) {
  for (std::size_t round = 0; round < 6 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_random_sort((3 * kSortTaskRows) + round);
  }
}

}  // namespace
}  // namespace ogham
