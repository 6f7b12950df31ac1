#include "vector/kernels.h"

#include <algorithm>
#include <array>
#include <bit>

// Highway compiles the rest of this file once for each target.
// clang-format off
#define HWY_TARGET_INCLUDE "vector/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ogham::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// For each byte, the places of its set bits.
constexpr auto kBitPlaces = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    std::size_t count = 0;
    for (std::uint8_t bit = 0; bit < 8; ++bit) {
      if (((byte >> bit) & 1) != 0) places[byte][count++] = bit;
    }
  }
  return places;
}();

// Both ways of listing write a fixed number of rows and keep as many as were real, because a
// branch for each bit would be mispredicted. They may write this many too many.
constexpr std::size_t kOvershoot = 8;

std::size_t count_set_bits(std::span<const std::uint64_t> mask) {
  std::size_t count = 0;
  for (const std::uint64_t word : mask) count += static_cast<std::size_t>(std::popcount(word));
  return count;
}

void list_dense_bits(std::span<const std::uint64_t> mask, std::uint32_t base, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> narrow;
  auto bases = hn::Set(tag, base);
  for (const std::byte bits : std::as_bytes(mask)) {
    const auto byte = std::to_integer<std::uint8_t>(bits);
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(tag)) {
      const auto places = hn::PromoteTo(tag, hn::LoadU(narrow, &kBitPlaces[byte][lane]));
      hn::StoreU(hn::Add(places, bases), tag, out + lane);
    }
    out += std::popcount(byte);
    bases = hn::Add(bases, hn::Set(tag, 8));
  }
}

template <int kAtOnce>
std::uint32_t* list_word(std::uint64_t word, std::uint32_t base, std::uint32_t* out) {
  std::uint32_t* end = out + std::popcount(word);
  do {
    HWY_UNROLL(kAtOnce)
    for (int i = 0; i < kAtOnce; ++i) {
      *out++ = base + static_cast<std::uint32_t>(std::countr_zero(word));
      word &= word - 1;
    }
  } while (word != 0);
  return end;
}

void list_sparse_bits(std::span<const std::uint64_t> mask, std::uint32_t base, std::uint32_t* out) {
  for (const std::uint64_t word : mask) {
    out = list_word<5>(word, base, out);
    base += 64;
  }
}

/// For a mask most of whose words are 0.
void list_rare_bits(std::span<const std::uint64_t> mask, std::uint32_t base, std::uint32_t* out) {
  for (std::size_t first = 0; first < mask.size(); first += 64) {
    std::uint64_t busy = 0;
    for (std::size_t word = 0; word < std::min<std::size_t>(64, mask.size() - first); ++word) {
      busy |= static_cast<std::uint64_t>(mask[first + word] != 0) << word;
    }
    for (; busy != 0; busy &= busy - 1) {
      const std::size_t word = first + static_cast<std::size_t>(std::countr_zero(busy));
      out = list_word<3>(mask[word], base + static_cast<std::uint32_t>(word * 64), out);
    }
  }
}

void list_set_bits(std::span<const std::uint64_t> mask, std::uint32_t base,
                   std::vector<std::uint32_t>& rows) {
  const std::size_t count = count_set_bits(mask);
  rows.resize(count + kOvershoot);
  if (count > mask.size() * 5) {
    list_dense_bits(mask, base, rows.data());
  } else if (count > mask.size()) {
    list_sparse_bits(mask, base, rows.data());
  } else if (count > 0) {
    list_rare_bits(mask, base, rows.data());
  }
  rows.resize(count);
}

void mask_equal_flags(std::span<const std::uint8_t> flags, std::uint8_t wanted,
                      std::span<std::uint64_t> mask) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  std::size_t at = 0;
  for (; at + hn::Lanes(tag) <= flags.size(); at += hn::Lanes(tag)) {
    const auto equal = hn::Eq(hn::LoadU(tag, &flags[at]), hn::Set(tag, wanted));
    mask[at / 64] |= hn::BitsFromMask(tag, equal) << (at % 64);
  }
  for (; at < flags.size(); ++at) {
    mask[at / 64] |= static_cast<std::uint64_t>(flags[at] == wanted) << (at % 64);
  }
}

// The compiler vectorises these for each target.
void add_scaled_ids(std::span<const std::uint32_t> values, std::uint32_t base, std::uint32_t weight,
                    std::span<std::uint32_t> codes) {
  for (std::size_t i = 0; i < codes.size(); ++i) codes[i] += (values[i] - base) * weight;
}

void add_scaled_longs(std::span<const std::int64_t> values, std::uint32_t base,
                      std::uint32_t weight, std::span<std::uint32_t> codes) {
  for (std::size_t i = 0; i < codes.size(); ++i) {
    codes[i] += (static_cast<std::uint32_t>(values[i]) - base) * weight;
  }
}

__int128_t sum_longs(std::span<const std::int64_t> values) {
  // The halves of the values are summed apart, so that neither sum can overflow.
  const hn::ScalableTag<std::int64_t> tag;
  auto highs = hn::Zero(tag);
  auto lows = hn::Zero(tag);
  std::size_t at = 0;
  for (; at + hn::Lanes(tag) <= values.size(); at += hn::Lanes(tag)) {
    const auto loaded = hn::LoadU(tag, &values[at]);
    highs = hn::Add(highs, hn::ShiftRight<32>(loaded));
    lows = hn::Add(lows, hn::And(loaded, hn::Set(tag, 0xFFFFFFFF)));
  }
  __int128_t sum = (__int128_t{hn::ReduceSum(tag, highs)} << 32) + hn::ReduceSum(tag, lows);
  for (; at < values.size(); ++at) sum += values[at];
  return sum;
}

double sum_doubles(std::span<const double> values) {
  const hn::ScalableTag<double> tag;
  const std::size_t lanes = hn::Lanes(tag);
  auto even = hn::Zero(tag);
  auto odd = hn::Zero(tag);
  std::size_t at = 0;
  for (; at + (2 * lanes) <= values.size(); at += 2 * lanes) {
    even = hn::Add(even, hn::LoadU(tag, &values[at]));
    odd = hn::Add(odd, hn::LoadU(tag, &values[at + lanes]));
  }
  double sum = hn::ReduceSum(tag, hn::Add(even, odd));
  for (; at < values.size(); ++at) sum += values[at];
  return sum;
}

}  // namespace
}  // namespace ogham::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ogham {

HWY_EXPORT(count_set_bits);
HWY_EXPORT(list_set_bits);
HWY_EXPORT(mask_equal_flags);
HWY_EXPORT(add_scaled_ids);
HWY_EXPORT(add_scaled_longs);
HWY_EXPORT(sum_longs);
HWY_EXPORT(sum_doubles);

void set_bits(std::span<std::uint64_t> mask, std::size_t first, std::size_t end) {
  if (first >= end) return;
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const std::size_t first_word = first / 64;
  const std::size_t last_word = (end - 1) / 64;
  const std::uint64_t head = kAll << (first % 64);
  const std::uint64_t tail = kAll >> (63 - ((end - 1) % 64));
  if (first_word == last_word) {
    mask[first_word] |= head & tail;
    return;
  }
  mask[first_word] |= head;
  std::ranges::fill(mask.subspan(first_word + 1, last_word - first_word - 1), kAll);
  mask[last_word] |= tail;
}

std::size_t count_bits(std::span<const std::uint64_t> mask) {
  return HWY_DYNAMIC_DISPATCH(count_set_bits)(mask);
}

void list_bits(std::span<const std::uint64_t> mask, std::uint32_t base,
               std::vector<std::uint32_t>& rows) {
  HWY_DYNAMIC_DISPATCH(list_set_bits)(mask, base, rows);
}

void mask_flags(std::span<const std::uint8_t> flags, std::uint8_t wanted,
                std::span<std::uint64_t> mask) {
  HWY_DYNAMIC_DISPATCH(mask_equal_flags)(flags, wanted, mask);
}

std::vector<std::uint32_t> list_flags(std::span<const std::uint8_t> flags, std::uint8_t wanted) {
  std::vector<std::uint64_t> mask(mask_words(flags.size()));
  mask_flags(flags, wanted, mask);
  std::vector<std::uint32_t> places;
  list_bits(mask, 0, places);
  return places;
}

void add_scaled(std::span<const std::uint32_t> values, std::uint32_t base, std::uint32_t weight,
                std::span<std::uint32_t> codes) {
  HWY_DYNAMIC_DISPATCH(add_scaled_ids)(values, base, weight, codes);
}

void add_scaled(std::span<const std::int64_t> values, std::uint32_t base, std::uint32_t weight,
                std::span<std::uint32_t> codes) {
  HWY_DYNAMIC_DISPATCH(add_scaled_longs)(values, base, weight, codes);
}

__int128_t sum_values(std::span<const std::int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(sum_longs)(values);
}

double sum_values(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(sum_doubles)(values);
}

}  // namespace ogham
#endif
