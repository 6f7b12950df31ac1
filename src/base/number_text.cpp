#include "base/number_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

namespace ogham {
namespace {

template <typename T>
std::optional<T> parse_number(std::string_view text) {
  const fast_float::parse_options options(fast_float::chars_format::general |
                                          fast_float::chars_format::allow_leading_plus);
  const char* end = std::to_address(text.end());
  T value = 0;
  const auto result =
      fast_float::from_chars_advanced(std::to_address(text.begin()), end, value, options);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

template <typename T>
std::string format_like_java(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";

  const bool plain = value == 0 || (std::abs(value) >= T(1e-3) && std::abs(value) < T(1e7));
  std::array<char, 64> buffer{};
  const auto written =
      std::to_chars(buffer.begin(), buffer.end(), value,
                    plain ? std::chars_format::fixed : std::chars_format::scientific);
  const std::string_view digits(buffer.data(), written.ptr);

  const std::size_t exponent_at = digits.find('e');
  std::string text(digits.substr(0, exponent_at));
  if (!text.contains('.')) text += ".0";
  if (!plain) text += fmt::format("E{}", parse_long(digits.substr(exponent_at + 1)).value_or(0));
  return text;
}

}  // namespace

std::optional<std::int64_t> parse_long(std::string_view text) {
  return parse_number<std::int64_t>(text);
}

std::optional<double> parse_double(std::string_view text) {
  return parse_number<double>(text);
}

std::string format_double(double value) {
  return format_like_java(value);
}

std::string format_float(float value) {
  return format_like_java(value);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

}  // namespace ogham
