#include "base/granularity.h"

#include <array>
#include <cstdlib>
#include <string>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

constexpr Millis kAverageMonth = kDaysPer400Years * kMillisPerDay / (400L * 12);

struct Designator {
  std::string_view letter;
  std::int64_t Period::* field;
  std::int64_t multiple;
};

constexpr std::array<Designator, 4> kDateDesignators = {{{"Y", &Period::months, 12},
                                                         {"M", &Period::months, 1},
                                                         {"W", &Period::weeks, 1},
                                                         {"D", &Period::days, 1}}};
constexpr std::array<Designator, 3> kTimeDesignators = {{{"H", &Period::millis, kMillisPerHour},
                                                         {"M", &Period::millis, kMillisPerMinute},
                                                         {"S", &Period::millis, kMillisPerSecond}}};

// Adds a part such as 15M or -0.5S to `period`, if that comes next.
bool take_part(TextCursor& cursor, const Designator& designator, Period& period) {
  TextCursor ahead = cursor;
  const int sign = ahead.take('-') ? -1 : 1;
  const auto count = ahead.take_number(1, 11);
  std::optional<std::int64_t> fraction = 0;
  if (designator.letter == "S" && (ahead.take('.') || ahead.take(','))) {
    fraction = ahead.take_thousandths();
  }
  if (!count || !fraction || !ahead.take_word(designator.letter)) return false;
  period.*designator.field += sign * ((*count * designator.multiple) + *fraction);
  cursor = ahead;
  return true;
}

WideMillis average_length(const Period& period) {
  return (WideMillis{period.months} * kAverageMonth) +
         (((WideMillis{period.weeks} * 7) + period.days) * kMillisPerDay) + period.millis;
}

// The last days of a long month all land on the last day of a shorter one.
WideMillis add_months(Millis local, std::int64_t months) {
  const CivilDate from = date_from_days(floor_div(local, kMillisPerDay));
  const std::int64_t month_number = (from.year * 12) + from.month - 1 + months;
  CivilDate to = {.year = floor_div(month_number, 12),
                  .month = static_cast<int>(floor_mod(month_number, 12)) + 1};
  to.day = std::min(from.day, days_in_month(to.year, to.month));
  return (WideMillis{days_from_date(to)} * kMillisPerDay) + floor_mod(local, kMillisPerDay);
}

// The instant `count` periods after a local time. The caller keeps `count` within reason.
WideMillis advance(Millis local, const Period& period, std::int64_t count, const TimeZone& zone) {
  WideMillis moved = period.months == 0 ? local : add_months(local, period.months * count);
  moved += WideMillis{(period.weeks * 7) + period.days} * count * kMillisPerDay;
  const auto near =
      static_cast<Millis>(std::clamp<WideMillis>(moved, kEternity.start, kEternity.end));
  return moved + (zone.to_instant(near) - near) + (WideMillis{period.millis} * count);
}

bool follows_calendar(const Period& period) {
  return period.months != 0 || period.weeks != 0 || period.days != 0;
}

// `phase` is from 0 up to `length`.
Interval even_bucket(Millis time, Millis length, Millis phase) {
  Millis elapsed = floor_mod(time, length) - phase;
  if (elapsed < 0) elapsed += length;
  const WideMillis start = WideMillis{time} - elapsed;
  return {.start = saturate(start), .end = saturate(start + length)};
}

}  // namespace

Period Period::parse(std::string_view text) {
  TextCursor cursor(text);
  Period period;
  bool has_part = false;
  if (cursor.take_word("P")) {
    for (const Designator& part : kDateDesignators) has_part |= take_part(cursor, part, period);
    if (cursor.take_word("T")) {
      for (const Designator& part : kTimeDesignators) has_part |= take_part(cursor, part, period);
    }
  }
  if (!has_part || !cursor.at_end()) {
    fail(ErrorKind::kInvalidInput,
         "'{}' is not an ISO 8601 period. Write it like PT15M, PT1H, P1D or P3M.", text);
  }
  return period;
}

Millis Period::shift(Millis time, std::int64_t count, const TimeZone& zone) const {
  const auto fits = [count](std::int64_t units, Millis unit) {
    const WideMillis total = WideMillis{units} * count;
    const Millis limit = std::numeric_limits<Millis>::max() / unit;
    return total >= -limit && total <= limit;
  };
  if (fits(months, kAverageMonth) && fits((weeks * 7) + days, kMillisPerDay)) {
    const WideMillis moved = follows_calendar(*this) && count != 0
                                 ? advance(zone.to_local(time), *this, count, zone)
                                 : time + (WideMillis{millis} * count);
    if (moved >= kEternity.start && moved <= kEternity.end) return static_cast<Millis>(moved);
  }
  fail(ErrorKind::kInvalidInput,
       "Moving a time by {} periods takes it outside the range of timestamps.", count);
}

Granularity::Granularity(Period period, TimeZone zone, std::optional<Millis> origin)
    : period_(period), zone_(zone), length_(saturate(average_length(period))) {
  if (length_ <= 0 || std::min({period.months, period.weeks, period.days, period.millis}) < 0) {
    fail(ErrorKind::kInvalidInput, "The period of a time bucket must be positive.");
  }
  if (length_ > kEternity.end) {
    fail(ErrorKind::kInvalidInput, "The period of a time bucket is longer than all of time.");
  }
  // Single weeks start on Mondays, and 1970-01-01 was a Thursday.
  const Millis default_origin = period == Period{.weeks = 1} ? -3 * kMillisPerDay : 0;
  const bool one_clock_unit =
      length_ == kMillisPerHour || length_ == kMillisPerMinute || length_ == kMillisPerSecond;

  if (period.months != 0 || (follows_calendar(period) && !zone.is_fixed())) {
    rule_ = Rule::kCalendar;
    origin_ = origin ? zone.to_local(*origin) : default_origin;
  } else if (one_clock_unit && !origin && !zone.is_fixed()) {
    rule_ = Rule::kClock;
  } else {
    rule_ = Rule::kEven;
    origin_ = floor_mod(origin.value_or(zone.to_instant(default_origin)), length_);
  }
}

Granularity Granularity::named(std::string_view name) {
  static constexpr auto kPeriods = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"none", "PT0.001S"},
      {"second", "PT1S"},
      {"minute", "PT1M"},
      {"five_minute", "PT5M"},
      {"ten_minute", "PT10M"},
      {"fifteen_minute", "PT15M"},
      {"thirty_minute", "PT30M"},
      {"hour", "PT1H"},
      {"six_hour", "PT6H"},
      {"eight_hour", "PT8H"},
      {"day", "P1D"},
      {"week", "P1W"},
      {"month", "P1M"},
      {"quarter", "P3M"},
      {"year", "P1Y"},
  });
  if (equal_ignoring_case(name, "all")) return {};
  std::string names;
  for (const auto& [known, period] : kPeriods) {
    if (equal_ignoring_case(name, known)) return Granularity(Period::parse(period));
    names.append(known).append(", ");
  }
  fail(ErrorKind::kInvalidInput, "Unknown granularity '{}'. Use one of {}all.", name, names);
}

Interval Granularity::bucket(Millis time) const {
  if (rule_ == Rule::kEven) return even_bucket(time, length_, origin_);
  if (rule_ == Rule::kCalendar) return calendar_bucket(time);
  return rule_ == Rule::kClock ? clock_bucket(time) : kEternity;
}

Interval Granularity::clock_bucket(Millis time) const {
  const auto phase_at = [this](Millis instant) {
    return floor_mod(-zone_.offset_at(instant), length_);
  };
  const Millis phase = phase_at(time);
  Interval bucket = even_bucket(time, length_, phase);
  // Clocks that change by part of a unit put the boundary on that side on another grid.
  if (const Millis earlier = phase_at(bucket.start); earlier != phase) {
    bucket.start = even_bucket(time, length_, earlier).start;
    if (phase_at(bucket.start) != earlier) bucket.start -= length_;
  }
  if (const Millis later = phase_at(bucket.end); later != phase) {
    bucket.end = even_bucket(time, length_, later).end;
    if (phase_at(bucket.end) != later) bucket.end = saturate(WideMillis{bucket.end} + length_);
  }
  return bucket;
}

Interval Granularity::calendar_bucket(Millis time) const {
  const auto start_of = [this](std::int64_t index) {
    return advance(origin_, period_, index, zone_);
  };
  // An estimate, which is at most a bucket or two out.
  std::int64_t index = floor_div(time, length_) - floor_div(origin_, length_);
  WideMillis start = start_of(index);
  while (start > time) start = start_of(--index);
  WideMillis end = start_of(++index);
  while (end <= time) start = std::exchange(end, start_of(++index));
  return {.start = saturate(start), .end = saturate(end)};
}

}  // namespace ogham
