#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The conversions of single values that CAST shares with arrays and JSON.

namespace ogham {

/// Without its fraction. Empty if that does not fit.
std::optional<std::int64_t> truncate_to_long(double number);
/// The same for a number as text, which stays exact above 2^53.
std::optional<std::int64_t> truncate_to_long(std::string_view text);

/// Takes true and false in any case, 1 and 0.
std::optional<bool> parse_boolean(std::string_view text);

inline double round_to_float(double number) {
  return static_cast<float>(number);
}

}  // namespace ogham
