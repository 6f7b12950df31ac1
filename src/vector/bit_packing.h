#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

// Unsigned integers of `width` bits, back to back from the lowest bit of the first byte. The
// kernels use the widest SIMD that the processor has, chosen when first called.

namespace ogham {

/// Values are written and unpacked in runs of this many, one for each bit of a mask word.
constexpr std::size_t kPackingRun = 64;

/// Readers may look this many bytes past the last run.
constexpr std::size_t kPackingSlackBytes = 16;

/// The width to store values up to `largest` in: at most 57, or else 64, so that one load
/// fetches any value.
unsigned packing_width(std::uint64_t largest);

/// The bytes that `count` values take, their last run filled up.
inline std::size_t packed_bytes(std::size_t count, unsigned width) {
  return (count + kPackingRun - 1) / kPackingRun * (kPackingRun / 8) * width;
}

void pack_bits(std::span<const std::uint64_t> values, unsigned width, std::string& out);

/// A view of packed values, from the start of a run.
struct PackedBits {
  const char* data = nullptr;
  unsigned width = 0;

  std::uint64_t largest() const {
    return width == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width) - 1;
  }

  std::uint64_t at(std::size_t index) const {
    const std::size_t bit = index * width;
    std::uint64_t word = 0;
    std::memcpy(&word, data + (bit / 8), sizeof word);
    return (word >> (bit % 8)) & largest();
  }

  PackedBits from_run(std::size_t run) const {
    return {.data = data + packed_bytes(run * kPackingRun, width), .width = width};
  }
};

/// Sets `out[i]` to `base` plus value i. The size of `out` is a whole number of runs.
void unpack_bits(PackedBits bits, std::uint32_t base, std::span<std::uint32_t> out);
void unpack_bits(PackedBits bits, std::int64_t base, std::span<std::int64_t> out);

/// Clears bit i of `mask` unless value i is from `low` to `high`, or with `outside` unless it is
/// not. Both ends must fit the width.
void keep_packed_range(PackedBits bits, std::uint64_t low, std::uint64_t high, bool outside,
                       std::span<std::uint64_t> mask);

/// Clears bit i of `mask` unless `passes` has a 1 at value i. A value beyond it does not pass.
void keep_packed_listed(PackedBits bits, std::span<const std::uint8_t> passes,
                        std::span<std::uint64_t> mask);

}  // namespace ogham
