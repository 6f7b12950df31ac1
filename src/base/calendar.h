#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "base/time.h"

// The proleptic Gregorian calendar over the whole range of Millis; std::chrono's ends in the year
// 32767. Days count from 1970-01-01, and "local" times are what a clock shows, counted as if UTC.

namespace ogham {

/// Rounds towards minus infinity. `divisor` is positive.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

/// From 0 up to `divisor`, which is positive.
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  const std::int64_t remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

/// Holds sums and products of times without overflow.
using WideMillis = __int128_t;

/// The nearest value that Millis can hold.
constexpr Millis saturate(WideMillis time) {
  return static_cast<Millis>(std::clamp<WideMillis>(time, std::numeric_limits<Millis>::min(),
                                                    std::numeric_limits<Millis>::max()));
}

struct CivilDate {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;

  bool operator==(const CivilDate&) const = default;
};

/// A week of ISO 8601, which starts on Monday and belongs to the year of its Thursday.
struct IsoWeek {
  std::int64_t year = 1970;
  int week = 1;

  bool operator==(const IsoWeek&) const = default;
};

/// A local time, taken apart.
struct CivilTime {
  std::int64_t days = 0;
  CivilDate date;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int millisecond = 0;
};

constexpr std::int64_t kDaysPer400Years = 146'097;

int days_in_month(std::int64_t year, int month);
std::int64_t days_from_date(CivilDate date);
CivilDate date_from_days(std::int64_t days);
CivilTime civil_time(Millis local);

/// 1 for Monday to 7 for Sunday.
int day_of_week(std::int64_t days);
/// From 1.
int day_of_year(std::int64_t days);
IsoWeek iso_week(std::int64_t days);

// These give the day that a user's text names, or nothing if the calendar has no such day.
std::optional<std::int64_t> find_date(CivilDate date);
std::optional<std::int64_t> find_day_of_year(std::int64_t year, int day);
std::optional<std::int64_t> find_day_of_week(IsoWeek week, int day);

}  // namespace ogham
