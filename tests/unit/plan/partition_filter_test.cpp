#include "plan/partition_filter.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <gtest/gtest.h>

#include "expr/comparison.h"
#include "expr/evaluator.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

Value number(std::int64_t value) {
  return value;
}

Expr call(std::string_view function, std::vector<Expr> args) {
  return make_call(function, kBooleanType, std::move(args));
}

// Stored segments depend on these. They were computed with the xxHash library alone.
TEST(PartitionHash, NeverChanges) {
  const DimensionHash hash("city");
  EXPECT_EQ(hash.term("Oslo"), 0xA24A0D51F8B60366U);
  EXPECT_EQ(hash.term(std::int64_t{-7}), 0xCBB3BE58EEA14B4BU);
  EXPECT_EQ(hash.term(1.5), 0x8EF9462631264039U);
  EXPECT_EQ(DimensionHash::join(std::array{hash.term("Oslo"), std::uint64_t{0}}),
            0x51A640397DB5D89FU);
  EXPECT_EQ(hash.term(-0.0), hash.term(0.0));
  EXPECT_EQ(hash.term(-std::nan("1")), hash.term(std::nan("2")));
  EXPECT_EQ(hash.term_of_value({}), 0);
}

struct Pruning : testing::Test {
  /// The numbers of the segments that are not ruled out.
  std::vector<int> kept(const Expr& filter) {
    const Fragment fragment = {.columns = fields, .filter = filter};
    PartitionFilter pruner(fragment);
    std::vector<int> numbers;
    for (int i = 0; i < std::ssize(segments); ++i) {
      if (pruner.may_match(&segments[i])) numbers.push_back(i);
    }
    return numbers;
  }

  static Expr test(std::size_t column, Comparison comparison, std::int64_t value) {
    return make_comparison(comparison, make_column(column, kLongType),
                           make_literal(value, kLongType));
  }

  std::vector<Field> fields = {{"a", kLongType}, {"b", kLongType}};
  std::vector<Partitioning> segments;
};

TEST_F(Pruning, KeepsOnlyTheRangesThatAFilterTouches) {
  using enum Comparison;
  const std::vector<PartitionKey> bounds = {
      {}, {number(1), number(5)}, {number(1), number(9)}, {number(4), Value()}, {}};
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    segments.push_back({.dimensions = fields, .share = KeyRange{bounds[i], bounds[i + 1]}});
  }
  EXPECT_EQ(kept(test(0, kEqual, 1)), (std::vector{0, 1, 2}));
  EXPECT_EQ(kept(test(0, kGreaterOrEqual, 4)), std::vector{3});
  EXPECT_EQ(kept(call("and", {test(0, kEqual, 1), test(1, kEqual, 5)})), std::vector{1});
  EXPECT_EQ(kept(call("or", {test(0, kLess, 1), test(0, kEqual, 7)})), (std::vector{0, 3}));
  EXPECT_EQ(kept(test(1, kEqual, 9)), (std::vector{0, 2, 3}));
  EXPECT_EQ(kept(call("is_null", {make_column(0, kLongType)})), std::vector{0});

  segments[3].multi_value = true;
  segments[2].dimensions[0].type = kTimestampType;
  EXPECT_EQ(kept(test(0, kEqual, 0)), (std::vector{0, 2, 3}));
}

TEST_F(Pruning, KeepsOneBucketOnceEveryDimensionIsKnown) {
  for (std::uint32_t bucket = 0; bucket < 8; ++bucket) {
    segments.push_back({.dimensions = fields, .share = HashBucket{bucket, 8}});
  }
  const Expr a = test(0, Comparison::kEqual, 3);
  EXPECT_EQ(kept(a).size(), 8);
  EXPECT_EQ(kept(call("and", {a, call("is_null", {make_column(1, kLongType)})})),
            std::vector{static_cast<int>(DimensionHash("a").term(std::int64_t{3}) % 8)});
}

/// Makes random rows, partitionings and filters from few values, so that they often meet.
class Fuzzer {
 public:
  explicit Fuzzer(unsigned seed) : random_(seed) {
    constexpr std::array kTypes = {kStringType, kLongType, kFloatType, kDoubleType};
    for (const char* name : {"a", "b", "c"}) {
      const Type type = kTypes[below(kTypes.size())];
      stored.push_back({name, type});
      queried.push_back({name, below(5) == 0 ? widen(type, kTypes[below(kTypes.size())]) : type});
    }
  }

  std::size_t below(std::size_t count) { return random_() % count; }

  Value value(Type type) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (type == kStringType) return std::array{"", "1", "10", "2", "2.0", "é"}[below(6)];
    if (type == kLongType) return std::array<std::int64_t, 5>{INT64_MIN, 0, 1, 2, 10}[below(5)];
    const double any = std::array{-kInfinity, -0.0, 0.0, 0.1, 2.0, 10.0, std::nan("")}[below(7)];
    return type == kFloatType ? static_cast<float>(any) : any;
  }

  PartitionKey key(std::span<const Field> fields) {
    PartitionKey values;
    for (const Field& field : fields) values.push_back(below(5) == 0 ? Value() : value(field.type));
    return values;
  }

  Expr filter(int depth) {
    if (depth > 0 && below(3) > 0) {
      if (below(6) == 0) return call(below(2) == 0 ? "not" : "is_true", {filter(depth - 1)});
      return call(below(3) == 0 ? "or" : "and", {filter(depth - 1), filter(depth - 1)});
    }
    const std::size_t place = below(queried.size());
    const Type type = queried[place].type;
    const Expr column = make_column(place, type);
    const auto literal = [&] { return make_literal(value(type), type); };
    if (below(6) == 0) return call("is_null", {column});
    if (below(2) == 0) return make_membership(column, {literal(), literal()});
    return make_comparison(static_cast<Comparison>(below(6)), column, literal());
  }

  /// A partitioning by the first few columns that holds the row.
  Partitioning place(PartitionKey row) {
    row.resize(1 + below(row.size()));
    const std::vector dimensions(std::from_range, std::span(stored).first(row.size()));
    if (below(2) == 0) {
      std::uint64_t hash = 0;
      for (std::size_t i = 0; i < row.size(); ++i) {
        hash += DimensionHash(dimensions[i].name).term_of_value(row[i]);
      }
      return {.dimensions = dimensions,
              .share = HashBucket{static_cast<std::uint32_t>(hash % 7), 7}};
    }
    KeyRange range;
    for (std::size_t bounds = below(40); bounds > 0; --bounds) {
      const PartitionKey bound = key(dimensions);
      if (compare_keys(bound, row) > 0) {
        if (range.end.empty() || compare_keys(bound, range.end) < 0) range.end = bound;
      } else if (range.start.empty() || compare_keys(bound, range.start) > 0) {
        range.start = bound;
      }
    }
    return {.dimensions = dimensions, .share = range};
  }

  /// The row as a scan gives it to a filter. `extra` is a second value for the first column.
  Batch scan(const PartitionKey& row, const std::optional<Value>& extra) const {
    Batch batch = {.rows = 1};
    for (std::size_t i = 0; i < row.size(); ++i) {
      VectorBuilder builder(stored[i].type);
      builder.append_value(row[i]);
      if (i == 0 && extra) {
        builder.append_value(*extra);
        builder.join_last(2);
      }
      const Evaluator cast(make_cast(make_column(0, stored[i].type), queried[i].type));
      batch.columns.push_back(cast.evaluate({.columns = {builder.finish()}, .rows = 1}));
    }
    return batch;
  }

  std::vector<Field> stored;
  std::vector<Field> queried;  // Some are widened, as by other segments.

 private:
  std::mt19937 random_;
};

TEST(PartitionFilter, NeverRulesOutARowThatPasses) {
  int passing = 0;
  int ruled_out = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Fuzzer fuzzer(seed);
    const Fragment fragment = {.columns = fuzzer.queried, .filter = fuzzer.filter(3)};
    const Evaluator filter(fragment.filter);
    PartitionFilter pruner(fragment);
    for (int attempt = 0; attempt < 20; ++attempt) {
      const PartitionKey row = fuzzer.key(fuzzer.stored);
      Partitioning partitioning = fuzzer.place(row);
      std::optional<Value> extra;
      if (fuzzer.stored[0].type == kStringType && fuzzer.below(5) == 0) {
        extra = fuzzer.value(kStringType);
        partitioning.multi_value = true;
      }
      const bool passes = !filter.select(fuzzer.scan(row, extra)).empty();
      const bool kept = pruner.may_match(&partitioning);
      ASSERT_TRUE(kept || !passes) << "seed " << seed << ", attempt " << attempt;
      passing += passes ? 1 : 0;
      ruled_out += kept ? 0 : 1;
    }
  }
  EXPECT_GT(passing, 3000);
  EXPECT_GT(ruled_out, 3000);
}

}  // namespace
}  // namespace ogham
