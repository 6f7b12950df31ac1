#include "segment/packed_ints.h"

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include "base/error.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

/// Values of every shape that has an encoding of its own: constant, narrow, extreme, evenly and
/// unevenly ascending, and multiples of a step.
std::vector<std::int64_t> random_values(std::mt19937_64& random, int shape) {
  std::vector<std::int64_t> values(1 + (random() % 7000));
  const auto base = static_cast<std::int64_t>(random()) / 4;
  const unsigned width = 1 + (random() % 50);
  std::int64_t running = base;
  for (std::int64_t& value : values) {
    const auto noise = static_cast<std::int64_t>(random() >> (64 - width));
    running += shape == 3 ? 86 + (noise % 7) : noise % 100'000;
    const std::int64_t choices[] = {base,    base + noise, static_cast<std::int64_t>(random()),
                                    running, running,      base + (noise % 1000 * 86'400'000)};
    value = choices[shape];
  }
  if (shape == 2) {
    values.front() = std::numeric_limits<std::int64_t>::min();
    values.back() = std::numeric_limits<std::int64_t>::max();
  }
  return values;
}

std::vector<std::uint32_t> random_rows(std::mt19937_64& random, std::size_t size) {
  const std::uint64_t one_in = 1 + (random() % 20);
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < size; ++row) {
    if (random() % one_in == 0) rows.push_back(row);
  }
  return rows;
}

std::vector<std::uint64_t> mask_of(const std::vector<std::uint32_t>& rows, std::size_t size) {
  std::vector<std::uint64_t> mask(mask_words(size));
  for (const std::uint32_t row : rows) set_bits(mask, row, row + 1);
  return mask;
}

TEST(PackedInts, ReadsBackRangesAndLists) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 120; ++round) {
    const std::vector<std::int64_t> values = random_values(random, round % 6);
    const std::string bytes = pack_ints(values);
    const PackedInts packed(bytes);
    ASSERT_EQ(packed.size(), values.size());
    EXPECT_EQ(packed.bounds().min, std::ranges::min(values));
    EXPECT_EQ(packed.bounds().max, std::ranges::max(values));

    const std::size_t first = random() % values.size();
    const std::vector<std::uint32_t> listed = random_rows(random, values.size());
    for (const Rows rows : {Rows::range(0, values.size()), Rows::list(listed),
                            Rows::range(first, random() % (values.size() - first))}) {
      std::vector<std::int64_t> out(rows.size());
      packed.read(rows, out);
      for (std::size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(out[i], values[rows[i]]) << round;
    }
  }
}

TEST(PackedInts, FiltersLikeAPlainLoop) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 120; ++round) {
    const std::vector<std::int64_t> values = random_values(random, round % 6);
    const std::string bytes = pack_ints(values);
    const auto [low, high] =
        std::minmax(values[random() % values.size()], values[random() % values.size()]);
    const bool outside = random() % 2 == 0;

    std::vector<std::uint32_t> rows = random_rows(random, values.size());
    std::vector<std::uint64_t> mask = mask_of(rows, values.size());
    PackedInts(bytes).keep_range({.min = low, .max = high}, outside, 0, mask);
    std::erase_if(rows, [&](std::uint32_t row) {
      return (low <= values[row] && values[row] <= high) == outside;
    });
    ASSERT_EQ(mask, mask_of(rows, values.size())) << round;
  }
}

TEST(PackedInts, KeepsListedIds) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 40; ++round) {
    std::vector<std::uint8_t> passes(1 + (random() % (2U << (round % 14))));
    for (std::uint8_t& flag : passes) flag = random() % 2;
    std::vector<std::uint32_t> ids(5000);
    for (std::uint32_t& id : ids) id = static_cast<std::uint32_t>(random() % passes.size());
    if (round % 2 == 0) std::ranges::sort(ids);
    const std::string bytes = pack_ints(ids);

    std::vector<std::uint32_t> rows = random_rows(random, ids.size());
    std::vector<std::uint64_t> mask = mask_of(rows, ids.size());
    PackedInts(bytes).keep_listed(passes, 0, mask);
    std::erase_if(rows, [&](std::uint32_t row) { return passes[ids[row]] == 0; });
    ASSERT_EQ(mask, mask_of(rows, ids.size())) << round;
  }
}

TEST(PackedInts, FindsLowerBounds) {
  std::mt19937_64 random(4);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::int64_t> values = random_values(random, 3 + (round % 3));
    std::ranges::sort(values);
    const std::string bytes = pack_ints(values);
    for (int probe = 0; probe < 50; ++probe) {
      const std::int64_t value = values[random() % values.size()] + (probe % 3) - 1;
      const auto expected = std::ranges::lower_bound(values, value) - values.begin();
      ASSERT_EQ(PackedInts(bytes).lower_bound(value), static_cast<std::size_t>(expected));
    }
  }
}

TEST(PackedInts, StoresEvenlySpacedTimesInAFewBits) {
  std::vector<std::int64_t> times(100'000);
  for (std::size_t row = 0; row < times.size(); ++row) {
    times[row] = 1'700'000'000'000 + static_cast<std::int64_t>((row * 1000) + (row % 7));
  }
  EXPECT_LT(pack_ints(times).size(), times.size() * 5 / 8);
}

TEST(PackedInts, RefusesTruncatedBytes) {
  const std::vector<std::int64_t> values = {1, 500, 70'000};
  const std::string bytes = pack_ints(values);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(PackedInts(std::string_view(bytes).substr(0, size)), Error);
  }
}

}  // namespace
}  // namespace ogham
