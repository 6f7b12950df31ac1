#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Loops over masks and plain values, in the widest SIMD that the processor has.

namespace ogham {

/// The words of a mask with a bit for each of `rows` rows.
inline std::size_t mask_words(std::size_t rows) {
  return (rows + 63) / 64;
}

/// Sets the bits from `first` up to `end`.
void set_bits(std::span<std::uint64_t> mask, std::size_t first, std::size_t end);

std::size_t count_bits(std::span<const std::uint64_t> mask);

/// Replaces `rows` with `base` plus the place of each set bit, ascending.
void list_bits(std::span<const std::uint64_t> mask, std::uint32_t base,
               std::vector<std::uint32_t>& rows);

/// Sets the bit of each flag that equals `wanted`.
void mask_flags(std::span<const std::uint8_t> flags, std::uint8_t wanted,
                std::span<std::uint64_t> mask);

/// The places of the flags that equal `wanted`, ascending.
std::vector<std::uint32_t> list_flags(std::span<const std::uint8_t> flags, std::uint8_t wanted);

/// Adds `(values[i] - base) * weight` to `codes[i]`, in 32-bit arithmetic.
void add_scaled(std::span<const std::uint32_t> values, std::uint32_t base, std::uint32_t weight,
                std::span<std::uint32_t> codes);
void add_scaled(std::span<const std::int64_t> values, std::uint32_t base, std::uint32_t weight,
                std::span<std::uint32_t> codes);

/// Exact, for fewer than 2^31 values.
__int128_t sum_values(std::span<const std::int64_t> values);
double sum_values(std::span<const double> values);

}  // namespace ogham
