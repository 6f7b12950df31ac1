#include "base/calendar.h"

namespace ogham {
namespace {

// The conversions count years from March, which puts each leap day at a year's end.
constexpr std::int64_t kDaysFromMarchOfYearZero = 719'468;

bool is_leap_year(std::int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int days_before_year_of_era(int year) {
  return (year * 365) + (year / 4) - (year / 100);
}

int days_before_month_from_march(int month) {
  return ((153 * month) + 2) / 5;
}

}  // namespace

int days_in_month(std::int64_t year, int month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

std::int64_t days_from_date(CivilDate date) {
  const std::int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  const int day_of_era = days_before_year_of_era(static_cast<int>(floor_mod(year, 400))) +
                         days_before_month_from_march((date.month + 9) % 12) + date.day - 1;
  return (floor_div(year, 400) * kDaysPer400Years) + day_of_era - kDaysFromMarchOfYearZero;
}

CivilDate date_from_days(std::int64_t days) {
  days += kDaysFromMarchOfYearZero;
  const auto day_of_era = static_cast<int>(floor_mod(days, kDaysPer400Years));
  const int leap_days = (day_of_era / 1460) - (day_of_era / 36'524) + (day_of_era / 146'096);
  const int year_of_era = (day_of_era - leap_days) / 365;
  const int day_from_march = day_of_era - days_before_year_of_era(year_of_era);
  const int month_from_march = ((5 * day_from_march) + 2) / 153;
  const int month = ((month_from_march + 2) % 12) + 1;
  return {.year = (floor_div(days, kDaysPer400Years) * 400) + year_of_era + (month <= 2 ? 1 : 0),
          .month = month,
          .day = day_from_march - days_before_month_from_march(month_from_march) + 1};
}

CivilTime civil_time(Millis local) {
  const std::int64_t days = floor_div(local, kMillisPerDay);
  const Millis of_day = floor_mod(local, kMillisPerDay);
  return {.days = days,
          .date = date_from_days(days),
          .hour = static_cast<int>(of_day / kMillisPerHour),
          .minute = static_cast<int>(of_day / kMillisPerMinute % 60),
          .second = static_cast<int>(of_day / kMillisPerSecond % 60),
          .millisecond = static_cast<int>(of_day % kMillisPerSecond)};
}

int day_of_week(std::int64_t days) {
  return static_cast<int>(floor_mod(days + 3, 7)) + 1;  // Day 0 was a Thursday.
}

int day_of_year(std::int64_t days) {
  return static_cast<int>(days - days_from_date({.year = date_from_days(days).year})) + 1;
}

IsoWeek iso_week(std::int64_t days) {
  const std::int64_t thursday = days - day_of_week(days) + 4;
  return {.year = date_from_days(thursday).year, .week = ((day_of_year(thursday) - 1) / 7) + 1};
}

std::optional<std::int64_t> find_date(CivilDate date) {
  if (date.month < 1 || date.month > 12) return std::nullopt;
  if (date.day < 1 || date.day > days_in_month(date.year, date.month)) return std::nullopt;
  return days_from_date(date);
}

std::optional<std::int64_t> find_day_of_year(std::int64_t year, int day) {
  if (day < 1 || day > (is_leap_year(year) ? 366 : 365)) return std::nullopt;
  return days_from_date({.year = year}) + day - 1;
}

std::optional<std::int64_t> find_day_of_week(IsoWeek week, int day) {
  const std::int64_t in_week_one = days_from_date({.year = week.year, .day = 4});
  const std::int64_t days = in_week_one - day_of_week(in_week_one) + ((week.week - 1) * 7L) + day;
  if (day < 1 || day > 7 || iso_week(days) != week) return std::nullopt;
  return days;
}

}  // namespace ogham
