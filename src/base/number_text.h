#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ogham {

/// Up to here a double holds every integer.
constexpr bool is_exact_in_double(std::int64_t value) {
  constexpr std::int64_t kExactMax = std::int64_t{1} << 53;
  return value >= -kExactMax && value <= kExactMax;
}

/// Reads the whole text as a decimal integer with an optional sign. Empty if it does not fit.
std::optional<std::int64_t> parse_long(std::string_view text);

/// Reads the whole text as a decimal or scientific number, NaN or Infinity.
std::optional<double> parse_double(std::string_view text);

/// The shortest digits that read back exactly, laid out as Java does, which is what Druid's
/// clients expect: 1.0, 1.0E10, NaN, -Infinity.
std::string format_double(double value);
std::string format_float(float value);

/// A size for people: "512 B", "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace ogham
