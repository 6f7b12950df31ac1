#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

namespace ogham {

// The one order that comparisons, sorting, grouping, MIN and MAX share. Each function returns a
// negative number, zero or a positive number.

inline int compare_values(std::int64_t a, std::int64_t b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

/// NaN equals itself and is above every number; -0.0 equals 0.0.
inline int compare_values(double a, double b) {
  if (a < b) return -1;
  if (a > b) return 1;
  return static_cast<int>(std::isnan(a)) - static_cast<int>(std::isnan(b));
}

/// The one double that stands for all that compare equal to `value`. Stored data depends on it.
inline double canonical(double value) {
  // Adding zero turns -0.0 into 0.0.
  return std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
}

/// A word that sorts as the value does. Stored data depends on it.
inline std::uint64_t ordered_bits(double value) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  const auto bits = std::bit_cast<std::uint64_t>(canonical(value));
  return (bits & kSign) != 0 ? ~bits : bits ^ kSign;
}

/// By UTF-8 bytes.
inline int compare_values(std::string_view a, std::string_view b) {
  return a.compare(b);
}

}  // namespace ogham
