#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Most strings are short, and for those a call of memcmp, or a branch on their length that the
// processor cannot foresee, costs more than the work.

namespace ogham {

/// Every byte of a short text, some of them twice. Texts of one length are equal if these are.
struct ShortText {
  static constexpr std::size_t kBytesMax = 16;

  explicit ShortText(std::string_view text) {
    const std::size_t size = text.size();
    const auto byte_at = [&](std::size_t place) -> std::uint64_t {
      return static_cast<unsigned char>(text[place]);
    };
    const auto four_at = [&](std::size_t place) -> std::uint64_t {
      std::uint32_t bytes = 0;
      std::memcpy(&bytes, &text[place], sizeof bytes);
      return bytes;
    };
    if (size >= 4) {
      const std::size_t step = size / 8 * 4;
      front = (four_at(0) << 32) | four_at(step);
      back = (four_at(size - 4) << 32) | four_at(size - 4 - step);
    } else if (size > 0) {
      front = (byte_at(0) << 16) | (byte_at(size / 2) << 8) | byte_at(size - 1);
    }
  }

  std::uint64_t front = 0;
  std::uint64_t back = 0;
};

inline bool same_text(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() > ShortText::kBytesMax) return a == b;
  const ShortText first(a);
  const ShortText second(b);
  return ((first.front ^ second.front) | (first.back ^ second.back)) == 0;
}

}  // namespace ogham
