#pragma once

#include <cmath>
#include <cstdint>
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

/// By UTF-8 bytes.
inline int compare_values(std::string_view a, std::string_view b) {
  return a.compare(b);
}

}  // namespace ogham
