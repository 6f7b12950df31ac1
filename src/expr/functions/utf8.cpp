#include "expr/functions/utf8.h"

#include <array>

#include <utf8proc.h>

#include "base/text_cursor.h"

namespace ogham {
namespace {

int units_started_by(char byte) {
  if (is_continuation_byte(byte)) return 0;
  return static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
}

template <char (*kMapAscii)(char), utf8proc_int32_t (*kMap)(utf8proc_int32_t)>
std::string map_characters(std::string_view text) {
  std::string mapped;
  mapped.reserve(text.size());
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const utf8proc_ssize_t size =
        bytes[0] < 0x80 ? 0 : utf8proc_iterate(bytes, std::ssize(text), &code);
    if (size <= 0) {
      mapped += kMapAscii(text[0]);
      text.remove_prefix(1);
      continue;
    }
    append_character(kMap(code), mapped);
    text.remove_prefix(size);
  }
  return mapped;
}

}  // namespace

std::int64_t utf16_length(std::string_view text) {
  std::int64_t units = 0;
  for (const char byte : text) units += units_started_by(byte);
  return units;
}

std::string_view utf16_prefix(std::string_view text, std::int64_t units) {
  std::size_t size = 0;
  while (size < text.size() && (units > 0 || is_continuation_byte(text[size]))) {
    units -= units_started_by(text[size++]);
  }
  return text.substr(0, size);
}

bool append_character(char32_t code, std::string& text) {
  const auto point = static_cast<utf8proc_int32_t>(code);
  if (!utf8proc_codepoint_valid(point)) return false;
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data()));
  return true;
}

std::string to_lower_case(std::string_view text) {
  return map_characters<ascii_lower, utf8proc_tolower>(text);
}

std::string to_upper_case(std::string_view text) {
  return map_characters<ascii_upper, utf8proc_toupper>(text);
}

}  // namespace ogham
