#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace ogham {

static_assert(std::is_signed_v<char>);

constexpr std::size_t kBytesSearchedAtOnce = 32;

/// Comparing these with a character compares each of them. Those beyond ASCII are negative.
using ManyBytes = char __attribute__((ext_vector_type(kBytesSearchedAtOnce)));

/// How many of the next kBytesSearchedAtOnce bytes, which must be readable, come before the first
/// that `stops` marks. That takes ManyBytes, and replaces them by the result of a comparison.
template <typename Stops>
std::size_t bytes_before(const char* text, const Stops& stops) {
  using Marks = bool __attribute__((ext_vector_type(kBytesSearchedAtOnce)));
  ManyBytes bytes;
  std::memcpy(&bytes, text, sizeof bytes);
  stops(bytes);
  return std::countr_zero(std::bit_cast<std::uint32_t>(__builtin_convertvector(bytes, Marks)));
}

}  // namespace ogham
