#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ogham {

// Unlike <cctype>, these ignore the locale and take any char.
constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr char ascii_upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}
constexpr bool is_ascii_letter(char c) {
  return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = ascii_lower(c);
  return lower;
}
inline std::string ascii_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = ascii_upper(c);
  return upper;
}
inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return ascii_lower(x) == ascii_lower(y); });
}

/// Reads a short text, such as a date, from left to right. A `take` that fails consumes nothing.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  void skip(std::size_t count) { rest_.remove_prefix(count); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    skip(1);
    return true;
  }

  /// In either case.
  bool take_word(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    skip(word.size());
    return true;
  }

  std::size_t digits_ahead() const {
    return static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_digit) - rest_.begin());
  }

  /// As many digits as there are, up to `digits_max`, which is at most 18.
  std::optional<std::int64_t> take_number(std::size_t digits_min, std::size_t digits_max) {
    std::int64_t number = 0;
    std::size_t count = 0;
    for (; count < digits_max && count < rest_.size() && is_digit(rest_[count]); ++count) {
      number = (number * 10) + (rest_[count] - '0');
    }
    if (count < digits_min) return std::nullopt;
    skip(count);
    return number;
  }

  /// The digits after a decimal point, as thousandths. Further digits are read and dropped.
  std::optional<std::int64_t> take_thousandths(std::size_t digits_max = std::string_view::npos) {
    const std::size_t count = std::min(digits_ahead(), digits_max);
    if (count == 0) return std::nullopt;
    std::int64_t thousandths = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      thousandths = (thousandths * 10) + (i < count ? rest_[i] - '0' : 0);
    }
    skip(count);
    return thousandths;
  }

 private:
  std::string_view rest_;
};

}  // namespace ogham
