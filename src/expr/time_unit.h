#pragma once

#include <cstdint>
#include <string_view>

#include "base/calendar.h"

namespace ogham {

/// The ISO 8601 period that a unit such as HOUR or 'quarter' lasts. Throws kInvalidInput.
std::string_view period_of_unit(std::string_view unit);

/// A number that EXTRACT can take from a time.
struct TimeField {
  std::string_view name;
  std::string_view period;  // The number is the same throughout each of these.
  std::int64_t (*read)(Millis local);

  /// By name, in either case. Throws kInvalidInput.
  static const TimeField& named(std::string_view name);
};

}  // namespace ogham
