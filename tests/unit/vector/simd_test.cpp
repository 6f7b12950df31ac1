// Every SIMD target that this processor has, against plain loops.

#include <algorithm>
#include <limits>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "vector/bit_packing.h"
#include "vector/kernels.h"
#include "vector/text_search.h"

namespace ogham {
namespace {

constexpr std::size_t kValues = 5 * kPackingRun;

class SimdTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  /// A mask in which each bit is set with probability 2 to the power of `-sparseness`.
  std::vector<std::uint64_t> random_mask(std::size_t words, int sparseness) {
    std::vector<std::uint64_t> mask(words, ~std::uint64_t{0});
    for (std::uint64_t& word : mask) {
      for (int round = 0; round < sparseness; ++round) word &= random_();
    }
    return mask;
  }

  PackedBits pack_random(unsigned width) {
    values_.resize(kValues);
    for (std::uint64_t& value : values_) value = width == 0 ? 0 : random_() >> (64 - width);
    bytes_.clear();
    pack_bits(values_, width, bytes_);
    bytes_.append(kPackingSlackBytes, '\xFF');
    return {.data = bytes_.data(), .width = width};
  }

  template <typename Passes>
  std::vector<std::uint64_t> keep(std::vector<std::uint64_t> mask, const Passes& passes) const {
    for (std::size_t row = 0; row < kValues; ++row) {
      if (!passes(values_[row])) mask[row / 64] &= ~(std::uint64_t{1} << (row % 64));
    }
    return mask;
  }

  static std::vector<unsigned> widths() {
    std::vector<unsigned> all = {64};
    for (unsigned width = 0; width <= 57; ++width) all.push_back(width);
    return all;
  }

  std::mt19937_64 random_{42};
  std::vector<std::uint64_t> values_;
  std::string bytes_;
};

TEST_P(SimdTarget, UnpacksEveryWidth) {
  for (const unsigned width : widths()) {
    const PackedBits bits = pack_random(width);
    std::vector<std::int64_t> wide(kValues);
    std::vector<std::uint32_t> narrow(kValues);
    unpack_bits(bits, std::int64_t{-7}, wide);
    unpack_bits(bits, 9U, narrow);
    for (std::size_t row = 0; row < kValues; ++row) {
      ASSERT_EQ(bits.at(row), values_[row]) << "width " << width;
      ASSERT_EQ(wide[row], static_cast<std::int64_t>(values_[row] - 7)) << "width " << width;
      ASSERT_EQ(narrow[row], static_cast<std::uint32_t>(values_[row] + 9)) << "width " << width;
    }
  }
}

TEST_P(SimdTarget, KeepsRanges) {
  for (const unsigned width : widths()) {
    const PackedBits bits = pack_random(width);
    for (int round = 0; round < 20; ++round) {
      const auto [low, high] =
          std::minmax(values_[random_() % kValues], values_[random_() % kValues]);
      const bool outside = round % 2 == 0;
      std::vector<std::uint64_t> mask = random_mask(kValues / 64, round / 2);
      const auto expected = keep(
          mask, [&](std::uint64_t value) { return (low <= value && value <= high) != outside; });
      keep_packed_range(bits, low, high, outside, mask);
      ASSERT_EQ(mask, expected) << "width " << width;
    }
  }
}

TEST_P(SimdTarget, KeepsListedValues) {
  for (unsigned width = 0; width <= 14; ++width) {
    const PackedBits bits = pack_random(width);
    for (int round = 0; round < 16; ++round) {
      std::vector<std::uint8_t> passes(random_() % (2U << width));
      for (std::uint8_t& flag : passes) flag = random_() % 2;
      std::vector<std::uint64_t> mask = random_mask(kValues / 64, round / 2);
      const auto expected = keep(
          mask, [&](std::uint64_t value) { return value < passes.size() && passes[value] != 0; });
      keep_packed_listed(bits, passes, mask);
      ASSERT_EQ(mask, expected) << "width " << width;
    }
  }
}

TEST_P(SimdTarget, ListsAndCountsBits) {
  for (int sparseness = 0; sparseness < 14; ++sparseness) {
    const std::vector<std::uint64_t> mask = random_mask(40, sparseness);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t row = 0; row < mask.size() * 64; ++row) {
      if (((mask[row / 64] >> (row % 64)) & 1) != 0) expected.push_back(1000 + row);
    }
    std::vector<std::uint32_t> rows = {1, 2, 3};
    list_bits(mask, 1000, rows);
    EXPECT_EQ(rows, expected);
    EXPECT_EQ(count_bits(mask), expected.size());
  }
}

TEST_P(SimdTarget, ListsFlags) {
  for (std::uint32_t size = 0; size < 200; ++size) {
    std::vector<std::uint8_t> flags(size);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t row = 0; row < size; ++row) {
      flags[row] = random_() % 2;
      if (flags[row] == size % 2) expected.push_back(row);
    }
    ASSERT_EQ(list_flags(flags, size % 2), expected);
  }
}

TEST_P(SimdTarget, AddsScaledValues) {
  std::vector<std::uint32_t> ids(101);
  std::vector<std::int64_t> longs(ids.size());
  std::vector<std::uint32_t> expected(ids.size());
  for (std::size_t row = 0; row < ids.size(); ++row) {
    ids[row] = 5 + (random_() % 100);
    longs[row] = static_cast<std::int64_t>(random_() % 100) - 50;
    expected[row] = static_cast<std::uint32_t>(((ids[row] - 5) * 3) + ((longs[row] + 50) * 300));
  }
  std::vector<std::uint32_t> codes(ids.size());
  add_scaled(ids, 5, 3, codes);
  add_scaled(longs, static_cast<std::uint32_t>(-50), 300, codes);
  EXPECT_EQ(codes, expected);
}

TEST_P(SimdTarget, SumsWithoutOverflow) {
  for (std::size_t size = 0; size < 100; ++size) {
    std::vector<std::int64_t> longs;
    std::vector<double> doubles;
    __int128_t long_sum = 0;
    double double_sum = 0;
    for (std::size_t row = 0; row < size; ++row) {
      long_sum += longs.emplace_back(static_cast<std::int64_t>(random_()));
      double_sum += doubles.emplace_back(static_cast<double>(random_() % 1000) / 8);
    }
    ASSERT_TRUE(sum_values(longs) == long_sum);
    ASSERT_EQ(sum_values(doubles), double_sum);
  }
}

TEST(FindText, AgreesWithFind) {
  std::mt19937_64 random(7);
  const auto random_text = [&](std::size_t size_max) {
    std::string text(random() % size_max, 'a');
    for (char& letter : text) letter = "ab\xE5"[random() % 3];
    return text;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = random_text(70);
    const std::string needle = random_text(7);
    ASSERT_EQ(find_text(text, needle), text.find(needle)) << text << " " << needle;
  }
}

INSTANTIATE_TEST_SUITE_P(All, SimdTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace ogham
