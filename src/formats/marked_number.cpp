#include "formats/marked_number.h"

#include <algorithm>
#include <array>

#include "base/number_text.h"

namespace ogham {
namespace {

constexpr std::size_t kGroupDigits = 3;
constexpr auto kGroupMarks =
    std::to_array<std::string_view>({".", ",", " ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"});

/// Moves the digits that start `text` to the end of `plain`, and counts them.
std::size_t take_digits(std::string_view& text, std::string& plain) {
  const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

}  // namespace

std::optional<std::string> plain_number(std::string_view text, char decimal_mark) {
  std::string plain;
  if (text.starts_with('-') || text.starts_with('+')) {
    plain += text.front();
    text.remove_prefix(1);
  }
  const bool starts_with_zero = text.starts_with('0');
  const std::size_t leading = take_digits(text, plain);
  const auto* const mark = std::ranges::find_if(
      kGroupMarks, [&](std::string_view one) { return text.starts_with(one); });
  if (mark != kGroupMarks.end() && mark->front() != decimal_mark) {
    if (leading == 0 || leading > kGroupDigits || starts_with_zero) return std::nullopt;
    while (text.starts_with(*mark)) {
      text.remove_prefix(mark->size());
      if (take_digits(text, plain) != kGroupDigits) return std::nullopt;
    }
  }
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (text.contains('.')) return std::nullopt;
  plain += text;
  if (!parse_double(plain)) return std::nullopt;
  return plain;
}

}  // namespace ogham
