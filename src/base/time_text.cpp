#include "base/time_text.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/granularity.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

// Missing digits give a number that no field accepts.
int take_field(TextCursor& cursor, std::size_t digits_min, std::size_t digits_max) {
  return static_cast<int>(cursor.take_number(digits_min, digits_max).value_or(-1));
}

// What follows "2016-": 06, 06-27, 179 or W26-1.
std::optional<std::int64_t> take_day_in_year(TextCursor& cursor, std::int64_t year) {
  if (cursor.take('W')) {
    const int week = take_field(cursor, 2, 2);
    const int day = cursor.take('-') ? take_field(cursor, 1, 1) : 1;
    return find_day_of_week({.year = year, .week = week}, day);
  }
  if (cursor.digits_ahead() == 3) return find_day_of_year(year, take_field(cursor, 3, 3));
  const int month = take_field(cursor, 1, 2);
  const int day = cursor.take('-') ? take_field(cursor, 1, 2) : 1;
  return find_date({.year = year, .month = month, .day = day});
}

std::optional<std::int64_t> take_date(TextCursor& cursor) {
  const bool negative = cursor.take('-');
  if (!negative) cursor.take('+');
  const std::size_t digits = cursor.digits_ahead();
  const auto number = cursor.take_number(4, 9);
  if (!number) return std::nullopt;
  const std::int64_t year = negative ? -*number : *number;
  if (cursor.take('-')) return take_day_in_year(cursor, year);
  if (digits == 4) return days_from_date({.year = year});
  if (digits != 8 || negative) return std::nullopt;
  return find_date({.year = *number / 10'000,
                    .month = static_cast<int>(*number / 100 % 100),
                    .day = static_cast<int>(*number % 100)});
}

// 03, 03:04 or 03:04:05.678, with or without the colons.
std::optional<Millis> take_time_of_day(TextCursor& cursor) {
  const int hour = take_field(cursor, 1, 2);
  if (hour < 0 || hour > 23) return std::nullopt;
  Millis time = hour * kMillisPerHour;
  for (const Millis unit : {kMillisPerMinute, kMillisPerSecond}) {
    const bool has_colon = cursor.take(':');
    if (!has_colon && cursor.digits_ahead() == 0) return time;
    const int count = take_field(cursor, has_colon ? 1 : 2, 2);
    if (count < 0 || count > 59) return std::nullopt;
    time += count * unit;
  }
  if (!cursor.take('.') && !cursor.take(',')) return time;
  return cursor.take_thousandths().transform([time](Millis fraction) { return time + fraction; });
}

std::optional<Millis> take_zone(TextCursor& cursor) {
  cursor.take(' ');
  if (cursor.take_word("UTC") || cursor.take_word("GMT")) return 0;
  return take_utc_offset(cursor);
}

void put_digits(char* last, int number, int count) {
  for (; count > 0; --count, number /= 10) *last-- = static_cast<char>('0' + (number % 10));
}

bool is_period(std::string_view text) {
  return text.starts_with('P') || text.starts_with('p');
}

}  // namespace

std::optional<Millis> parse_iso_time(std::string_view text, const TimeZone& zone) {
  TextCursor cursor(text);
  const auto days = take_date(cursor);
  if (!days) return std::nullopt;
  WideMillis time = WideMillis{*days} * kMillisPerDay;
  if ((cursor.take('T') || cursor.take(' ') || cursor.take('t')) && cursor.digits_ahead() > 0) {
    const auto time_of_day = take_time_of_day(cursor);
    if (!time_of_day) return std::nullopt;
    time += *time_of_day;
  }
  if (cursor.at_end()) {
    time = zone.to_instant(saturate(time));
  } else {
    const auto offset = take_zone(cursor);
    if (!offset || !cursor.at_end()) return std::nullopt;
    time -= *offset;
  }
  if (time < kEternity.start || time > kEternity.end) return std::nullopt;
  return static_cast<Millis>(time);
}

void append_iso_time(std::string& out, Millis time, const TimeZone& zone) {
  const CivilTime civil = civil_time(zone.to_local(time));
  const auto year = static_cast<int>(std::abs(civil.date.year));
  if (civil.date.year < 0) out += '-';
  if (year > 9999) out += fmt::format_int(year / 10'000).c_str();
  auto text = std::to_array("yyyy-MM-ddTHH:mm:ss.SSS");
  put_digits(&text[3], year, 4);
  put_digits(&text[6], civil.date.month, 2);
  put_digits(&text[9], civil.date.day, 2);
  put_digits(&text[12], civil.hour, 2);
  put_digits(&text[15], civil.minute, 2);
  put_digits(&text[18], civil.second, 2);
  put_digits(&text[22], civil.millisecond, 3);
  out.append(text.data(), text.size() - 1);
  const Millis offset = zone.offset_at(time);
  out += offset == 0 ? "Z" : format_utc_offset(offset);
}

std::string format_iso_time(Millis time, const TimeZone& zone) {
  std::string text;
  append_iso_time(text, time, zone);
  return text;
}

Interval parse_interval(std::string_view text, const TimeZone& zone) {
  const std::size_t slash = text.find('/');
  const std::string_view first = text.substr(0, slash);
  const std::string_view second = slash == std::string_view::npos ? "" : text.substr(slash + 1);
  std::optional<Millis> start = parse_iso_time(first, zone);
  std::optional<Millis> end = parse_iso_time(second, zone);
  if (start && is_period(second)) end = Period::parse(second).shift(*start, 1, zone);
  if (end && is_period(first)) start = Period::parse(first).shift(*end, -1, zone);
  if (!start || !end) {
    fail(ErrorKind::kInvalidInput,
         "'{}' is not an ISO 8601 interval. Write it like 2024-01-01/2024-02-01 or 2024-01-01/P1M.",
         text);
  }
  if (*end < *start) {
    fail(ErrorKind::kInvalidInput, "The interval '{}' ends before it starts.", text);
  }
  return {.start = *start, .end = *end};
}

std::string format_interval(Interval interval) {
  return format_iso_time(interval.start) + '/' + format_iso_time(interval.end);
}

Interval parse_url_interval(std::string text) {
  std::ranges::replace(text, '_', '/');
  return parse_interval(text);
}

}  // namespace ogham
