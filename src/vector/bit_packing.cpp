#include "vector/bit_packing.h"

#include <algorithm>
#include <array>
#include <bit>

#include "vector/kernels.h"

// Highway compiles the rest of this file once for each target.
// clang-format off
#define HWY_TARGET_INCLUDE "vector/bit_packing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ogham::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A value starts at up to bit 7 of a byte, so a lane holds one that is 7 bits narrower.
template <typename Lane>
constexpr unsigned kWidthMax = (sizeof(Lane) * 8) - 7;

// The processor's own prefetching stops at the end of each page of a mapped file.
void prefetch_beyond(PackedBits run) {
  constexpr std::size_t kDistanceBytes = 2048;
  constexpr std::size_t kLineBytes = 64;
  for (std::size_t at = 0; at < packed_bytes(kPackingRun, run.width); at += kLineBytes) {
    __builtin_prefetch(run.data + kDistanceBytes + at);
  }
}

/// Moves each packed value's bytes into a lane of its own, where it starts at bit `shifts`. Each
/// 16 bytes of lanes are one shuffle of 16 packed bytes. The pattern repeats after a step, which
/// ends on a byte boundary.
template <typename Lane>
class Spreader {
 public:
  using Tag = hn::CappedTag<Lane, 64 / sizeof(Lane)>;
  using Vec = hn::Vec<Tag>;
  static constexpr std::size_t kLanes = hn::MaxLanes(Tag());
  static constexpr std::size_t kStepValues = std::max<std::size_t>(kLanes, 8);
  static constexpr std::size_t kParts = kStepValues / kLanes;

  explicit Spreader(unsigned width) : step_bytes_(kStepValues * width / 8) {
    static constexpr auto kPatterns = [] {
      std::array<Pattern, (sizeof(Lane) * 8) + 1> patterns;
      for (unsigned bits = 0; bits < patterns.size(); ++bits) patterns[bits] = pattern_for(bits);
      return patterns;
    }();
    const Pattern& pattern = kPatterns[width];
    for (std::size_t part = 0; part < kParts; ++part) {
      picks_[part] = hn::LoadU(Tag(), &pattern.picks[part * kLanes]);
      shifts_[part] = hn::LoadU(Tag(), &pattern.shifts[part * kLanes]);
    }
#if HWY_MAX_BYTES >= 64
    sources_ = hn::LoadU(Pairs(), pattern.sources.data());
#else
    for (std::size_t shuffle = 0; shuffle < starts_.size(); ++shuffle) {
      starts_[shuffle] = start_of(shuffle, width);
    }
#endif
  }

  Vec shifts(std::size_t vector) const { return shifts_[vector % kParts]; }

  /// The values from number `vector * kLanes` on, with stray bits above and below each.
  Vec load(const char* data, std::size_t vector) const {
    const auto* step =
        reinterpret_cast<const std::uint8_t*>(data) + (vector / kParts * step_bytes_);
    const std::size_t part = vector % kParts;
#if HWY_MAX_BYTES >= 64
    const auto packed = hn::MaskedLoad(hn::FirstN(Bytes(), step_bytes_), Bytes(), step);
    const auto bytes =
        hn::TableLookupLanes(hn::BitCast(Pairs(), packed), hn::IndicesFromVec(Pairs(), sources_));
#elif HWY_MAX_BYTES >= 32
    const hn::Half<Bytes> half;
    const auto bytes = hn::Combine(Bytes(), hn::LoadU(half, step + starts_[(2 * part) + 1]),
                                   hn::LoadU(half, step + starts_[2 * part]));
#else
    const auto bytes = hn::LoadU(Bytes(), step + starts_[part]);
#endif
    return hn::TableLookupBytes(hn::BitCast(Tag(), bytes), picks_[part]);
  }

 private:
  using Bytes = hn::Repartition<std::uint8_t, Tag>;
  using Pairs = hn::Repartition<std::uint16_t, Tag>;

  static constexpr std::size_t kShuffleValues = 16 / sizeof(Lane);
  static constexpr std::size_t kShuffles = kStepValues / kShuffleValues;

  struct Pattern {
    std::array<Lane, kStepValues> picks = {};
    std::array<Lane, kStepValues> shifts = {};
    std::array<std::uint16_t, kShuffles * 8> sources = {};  // Of the shuffles, in pairs of bytes.
  };

  /// The byte of a step from which a shuffle takes its 16. Only pairs can be moved between them.
  static constexpr std::size_t start_of(std::size_t shuffle, unsigned width) {
    return shuffle * kShuffleValues * width / 16 * 2;
  }

  static constexpr Pattern pattern_for(unsigned width) {
    constexpr auto kEachByte = static_cast<Lane>(0x0101010101010101);
    constexpr auto kAscendingBytes = static_cast<Lane>(0x0706050403020100);
    Pattern pattern;
    for (std::size_t value = 0; value < kStepValues; ++value) {
      const std::size_t bit = value * width;
      const std::size_t byte = (bit / 8) - start_of(value / kShuffleValues, width);
      pattern.picks[value] = static_cast<Lane>((byte * kEachByte) + kAscendingBytes);
      pattern.shifts[value] = static_cast<Lane>(bit % 8);
    }
    for (std::size_t pair = 0; pair < pattern.sources.size(); ++pair) {
      pattern.sources[pair] = (start_of(pair / 8, width) / 2) + (pair % 8);
    }
    return pattern;
  }

  std::size_t step_bytes_;
#if HWY_MAX_BYTES >= 64
  hn::Vec<Pairs> sources_;
#else
  std::array<std::size_t, kShuffles> starts_ = {};
#endif
  Vec picks_[kParts];
  Vec shifts_[kParts];
};

using Spreader32 = Spreader<std::uint32_t>;
using Spreader64 = Spreader<std::uint64_t>;

/// Calls `use(index, values)` for each vector of the first `count` values.
template <typename Lane, typename Use>
void for_each_vector(const Spreader<Lane>& spreader, PackedBits bits, std::size_t count,
                     const Use& use) {
  constexpr std::size_t kLanes = Spreader<Lane>::kLanes;
  const auto value_mask =
      hn::Set(typename Spreader<Lane>::Tag(), static_cast<Lane>(bits.largest()));
  for (std::size_t run = 0; run < count / kPackingRun; ++run) {
    const char* data = bits.from_run(run).data;
    prefetch_beyond(bits.from_run(run));
    HWY_UNROLL(kPackingRun / kLanes)
    for (std::size_t vector = 0; vector < kPackingRun / kLanes; ++vector) {
      const auto values = hn::Shr(spreader.load(data, vector), spreader.shifts(vector));
      use((run * kPackingRun) + (vector * kLanes), hn::And(values, value_mask));
    }
  }
}

void unpack_narrow(PackedBits bits, std::uint32_t base, std::span<std::uint32_t> out) {
  if (bits.width > kWidthMax<std::uint32_t>) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<std::uint32_t>(base + bits.at(i));
    return;
  }
  const Spreader32::Tag tag;
  const auto bases = hn::Set(tag, base);
  std::uint32_t* target = out.data();
  for_each_vector(Spreader32(bits.width), bits, out.size(), [=](std::size_t at, auto values) {
    hn::StoreU(hn::Add(values, bases), tag, target + at);
  });
}

void unpack_wide(PackedBits bits, std::int64_t base, std::span<std::int64_t> out) {
  const Spreader64::Tag tag;
  const auto bases = hn::Set(tag, static_cast<std::uint64_t>(base));
  auto* target = reinterpret_cast<std::uint64_t*>(out.data());
  if (bits.width <= kWidthMax<std::uint32_t>) {
    // Narrow lanes take half as many shuffles and shifts.
    for_each_vector(Spreader32(bits.width), bits, out.size(), [=](std::size_t at, auto values) {
      hn::StoreU(hn::Add(hn::PromoteLowerTo(tag, values), bases), tag, target + at);
      hn::StoreU(hn::Add(hn::PromoteUpperTo(tag, values), bases), tag,
                 target + at + Spreader64::kLanes);
    });
    return;
  }
  for_each_vector(Spreader64(bits.width), bits, out.size(), [=](std::size_t at, auto values) {
    hn::StoreU(hn::Add(values, bases), tag, target + at);
  });
}

/// `word` without the rows of the run whose value fails `passes`.
template <typename Passes>
std::uint64_t keep_singly(PackedBits run, std::uint64_t word, const Passes& passes) {
  std::uint64_t kept = 0;
  for (; word != 0; word &= word - 1) {
    const int row = std::countr_zero(word);
    kept |= static_cast<std::uint64_t>(passes(run.at(static_cast<std::size_t>(row)))) << row;
  }
  return kept;
}

template <typename Passes>
void keep_all_singly(PackedBits bits, std::span<std::uint64_t> mask, const Passes& passes) {
  // Finding the runs that have rows first saves a mispredicted branch for each.
  for (std::size_t first = 0; first < mask.size(); first += 64) {
    std::uint64_t busy = 0;
    for (std::size_t run = 0; run < std::min<std::size_t>(64, mask.size() - first); ++run) {
      busy |= static_cast<std::uint64_t>(mask[first + run] != 0) << run;
    }
    for (; busy != 0; busy &= busy - 1) {
      const std::size_t run = first + static_cast<std::size_t>(std::countr_zero(busy));
      mask[run] = keep_singly(bits.from_run(run), mask[run], passes);
    }
  }
}

/// Whether looking at each row that is left beats testing whole runs, at so much for each run.
bool is_sparse(PackedBits bits, std::span<const std::uint64_t> mask, std::size_t run_cost) {
  // In the time that it takes to stream a bit for each row of a run from memory.
  constexpr std::size_t kLoneRowCost = 40;
  std::size_t rows = 0;
  for (const std::uint64_t word : mask) rows += static_cast<std::size_t>(std::popcount(word));
  // Rows that share a line of the cache are cheap to look at.
  return rows * kLoneRowCost < mask.size() * bits.width || rows * 4 < mask.size() * run_cost;
}

/// The bits of `low`, and then those of `high`.
template <typename Tag>
std::uint64_t bits_of_pair(Tag tag, hn::Mask<Tag> low, hn::Mask<Tag> high) {
  if constexpr (sizeof(hn::TFromD<Tag>) == 2) {
    // Highway would take each with PEXT, which costs hundreds of cycles on AMD's Zen 1 and 2.
    const hn::RepartitionToNarrow<Tag> bytes;
    return hn::BitsFromMask(bytes, hn::OrderedDemote2MasksTo(bytes, tag, low, high));
  } else {
    return hn::BitsFromMask(tag, low) | (hn::BitsFromMask(tag, high) << hn::Lanes(tag));
  }
}

/// Compares values where they lie, against bounds shifted to meet them.
template <typename Lane>
void keep_range_in_lanes(PackedBits bits, std::uint64_t low, std::uint64_t high, bool outside,
                         std::span<std::uint64_t> mask) {
  using Lanes = Spreader<Lane>;
  const typename Lanes::Tag tag;
  const Lanes spreader(bits.width);
  typename Lanes::Vec value_masks[Lanes::kParts];
  typename Lanes::Vec lows[Lanes::kParts];
  typename Lanes::Vec spans[Lanes::kParts];
  for (std::size_t part = 0; part < Lanes::kParts; ++part) {
    const auto shifted = [&](std::uint64_t value) {
      return hn::Shl(hn::Set(tag, static_cast<Lane>(value)), spreader.shifts(part));
    };
    value_masks[part] = shifted(bits.largest());
    lows[part] = shifted(low);
    spans[part] = shifted(high - low);
  }

  constexpr std::size_t kRunVectors = kPackingRun / Lanes::kLanes;
  const std::uint64_t flip = outside ? 0 : ~std::uint64_t{0};
  for (std::size_t run = 0; run < mask.size(); ++run) {
    const char* data = bits.from_run(run).data;
    prefetch_beyond(bits.from_run(run));
    const auto too_far = [&](std::size_t vector) {
      const std::size_t part = vector % Lanes::kParts;
      const auto values = hn::And(spreader.load(data, vector), value_masks[part]);
      return hn::Gt(hn::Sub(values, lows[part]), spans[part]);
    };
    std::uint64_t beyond = 0;
    HWY_UNROLL(kRunVectors / 2)
    for (std::size_t vector = 0; vector < kRunVectors; vector += 2) {
      beyond |= bits_of_pair(tag, too_far(vector), too_far(vector + 1)) << (vector * Lanes::kLanes);
    }
    mask[run] &= beyond ^ flip;
  }
}

void keep_range(PackedBits bits, std::uint64_t low, std::uint64_t high, bool outside,
                std::span<std::uint64_t> mask) {
  if (is_sparse(bits, mask, 0)) {
    keep_all_singly(bits, mask,
                    [=](std::uint64_t value) { return (value - low <= high - low) != outside; });
  } else if (bits.width > kWidthMax<std::uint32_t>) {
    keep_range_in_lanes<std::uint64_t>(bits, low, high, outside, mask);
  } else if (bits.width > kWidthMax<std::uint16_t>) {
    keep_range_in_lanes<std::uint32_t>(bits, low, high, outside, mask);
  } else {
    keep_range_in_lanes<std::uint16_t>(bits, low, high, outside, mask);
  }
}

constexpr std::size_t kListedInLanesMax = 2 * Spreader32::kLanes * 32;

/// For a list so short that two vectors hold a bit for each entry, and for every value beyond it.
void keep_listed_in_lanes(PackedBits bits, std::span<const std::uint8_t> passes,
                          std::span<std::uint64_t> mask) {
  std::array<std::uint64_t, kListedInLanesMax / 64> listed = {};
  mask_flags(passes.first(std::min(passes.size(), kListedInLanesMax)), 1, listed);
  const Spreader32::Tag tag;
  const hn::Repartition<std::uint64_t, Spreader32::Tag> words;
  const auto low = hn::BitCast(tag, hn::LoadU(words, listed.data()));
  const auto high = hn::BitCast(tag, hn::LoadU(words, &listed[listed.size() / 2]));
  const Spreader32 spreader(bits.width);
  for (std::size_t run = 0; run < mask.size(); ++run) {
    std::uint64_t passed = 0;
    for_each_vector(spreader, bits.from_run(run), kPackingRun, [&](std::size_t at, auto values) {
      const auto lanes = hn::IndicesFromVec(tag, hn::ShiftRight<5>(values));
      const auto flags = hn::Shr(hn::TwoTablesLookupLanes(tag, low, high, lanes),
                                 hn::And(values, hn::Set(tag, 31)));
      passed |= hn::BitsFromMask(tag, hn::TestBit(flags, hn::Set(tag, 1))) << at;
    });
    mask[run] &= passed;
  }
}

void keep_listed_by_lookup(PackedBits bits, std::span<const std::uint8_t> passes,
                           std::span<std::uint64_t> mask) {
  const Spreader32::Tag tag;
  const Spreader32 spreader(bits.width);
  const auto last = hn::Set(tag, static_cast<std::uint32_t>(passes.size() - 1));
  std::array<std::uint32_t, kPackingRun> values{};
  for (std::size_t run = 0; run < mask.size(); ++run) {
    std::uint64_t beyond = 0;
    for_each_vector(spreader, bits.from_run(run), kPackingRun, [&](std::size_t at, auto unpacked) {
      beyond |= hn::BitsFromMask(tag, hn::Gt(unpacked, last)) << at;
      hn::StoreU(hn::Min(unpacked, last), tag, &values[at]);
    });
    std::uint64_t passed = 0;
    HWY_UNROLL(kPackingRun)
    for (std::size_t row = 0; row < kPackingRun; ++row) {
      passed |= std::uint64_t{passes[values[row]]} << row;
    }
    mask[run] &= passed & ~beyond;
  }
}

void keep_listed(PackedBits bits, std::span<const std::uint8_t> passes,
                 std::span<std::uint64_t> mask) {
  const bool fits_lanes = bits.largest() < kListedInLanesMax;
  if (bits.width > kWidthMax<std::uint32_t> || passes.empty() ||
      is_sparse(bits, mask, fits_lanes ? 2 : 36)) {
    keep_all_singly(bits, mask, [=](std::uint64_t value) {
      return value < passes.size() && passes[value] != 0;
    });
  } else if (fits_lanes) {
    keep_listed_in_lanes(bits, passes, mask);
  } else {
    keep_listed_by_lookup(bits, passes, mask);
  }
}

}  // namespace
}  // namespace ogham::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ogham {

HWY_EXPORT(unpack_narrow);
HWY_EXPORT(unpack_wide);
HWY_EXPORT(keep_range);
HWY_EXPORT(keep_listed);

unsigned packing_width(std::uint64_t largest) {
  const auto width = static_cast<unsigned>(std::bit_width(largest));
  return width > 57 ? 64 : width;
}

void pack_bits(std::span<const std::uint64_t> values, unsigned width, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + packed_bytes(values.size(), width));
  char* next = out.data() + start;
  std::uint64_t word = 0;
  unsigned filled = 0;
  for (const std::uint64_t value : values) {
    word |= value << filled;
    filled += width;
    if (filled < 64) continue;
    std::memcpy(next, &word, sizeof word);
    next += sizeof word;
    filled -= 64;
    word = filled == 0 ? 0 : value >> (width - filled);
  }
  if (filled > 0) std::memcpy(next, &word, sizeof word);
}

void unpack_bits(PackedBits bits, std::uint32_t base, std::span<std::uint32_t> out) {
  HWY_DYNAMIC_DISPATCH(unpack_narrow)(bits, base, out);
}

void unpack_bits(PackedBits bits, std::int64_t base, std::span<std::int64_t> out) {
  HWY_DYNAMIC_DISPATCH(unpack_wide)(bits, base, out);
}

void keep_packed_range(PackedBits bits, std::uint64_t low, std::uint64_t high, bool outside,
                       std::span<std::uint64_t> mask) {
  HWY_DYNAMIC_DISPATCH(keep_range)(bits, low, high, outside, mask);
}

void keep_packed_listed(PackedBits bits, std::span<const std::uint8_t> passes,
                        std::span<std::uint64_t> mask) {
  HWY_DYNAMIC_DISPATCH(keep_listed)(bits, passes, mask);
}

}  // namespace ogham
#endif
