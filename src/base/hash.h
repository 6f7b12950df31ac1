#pragma once

#include <cstdint>
#include <string_view>

namespace ogham {

/// XXH3, 64 bits. Stored in files as their checksum, so it can never change.
std::uint64_t hash_bytes(std::string_view bytes);

/// Spreads a word over all 64 bits, for hash tables. Never stored.
inline std::uint64_t hash_word(std::uint64_t word) {
  const auto product = static_cast<__uint128_t>(word ^ 0x2D358DCCAA6C78A5) * 0x9E3779B97F4A7C15;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

}  // namespace ogham
