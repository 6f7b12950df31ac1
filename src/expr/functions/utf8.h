#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Positions and lengths count UTF-16 code units, as Druid's do, but a character is never split.

namespace ogham {

inline bool is_continuation_byte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// The bytes of the first character. `text` is not empty.
inline std::string_view first_character(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && is_continuation_byte(text[size])) ++size;
  return text.substr(0, size);
}

/// The bytes of the last character. `text` is not empty.
inline std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && is_continuation_byte(text[start])) --start;
  return text.substr(start);
}

std::int64_t utf16_length(std::string_view text);

/// The characters that start within the first `units`.
std::string_view utf16_prefix(std::string_view text, std::int64_t units);

/// False if Unicode has no such character.
bool append_character(char32_t code, std::string& text);

// By Unicode's mappings from one character to one character.
std::string to_lower_case(std::string_view text);
std::string to_upper_case(std::string_view text);

}  // namespace ogham
