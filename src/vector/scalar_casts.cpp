#include "vector/scalar_casts.h"

#include "base/number_text.h"
#include "base/text_cursor.h"

namespace ogham {

std::optional<std::int64_t> truncate_to_long(double number) {
  constexpr double kLimit = 0x1p63;
  if (number >= -kLimit && number < kLimit) return static_cast<std::int64_t>(number);
  return std::nullopt;
}

std::optional<std::int64_t> truncate_to_long(std::string_view text) {
  if (const auto whole = parse_long(text)) return whole;
  const std::optional<double> number = parse_double(text);
  if (!number) return std::nullopt;
  const std::string_view digits = text.substr(0, text.find('.'));
  if (text.find_first_of("eE") == std::string_view::npos && digits.size() > 1) {
    return parse_long(digits);
  }
  return truncate_to_long(*number);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equal_ignoring_case(text, "true") || text == "1") return true;
  if (equal_ignoring_case(text, "false") || text == "0") return false;
  return std::nullopt;
}

}  // namespace ogham
