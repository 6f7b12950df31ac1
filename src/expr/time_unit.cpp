#include "expr/time_unit.h"

#include <array>
#include <ranges>
#include <string>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

using Long = std::int64_t;

struct Unit {
  std::string_view name;
  std::string_view period;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"MILLISECOND", "PT0.001S"},
    {"MILLISECONDS", "PT0.001S"},
    {"SECOND", "PT1S"},
    {"MINUTE", "PT1M"},
    {"HOUR", "PT1H"},
    {"DAY", "P1D"},
    {"WEEK", "P1W"},
    {"MONTH", "P1M"},
    {"QUARTER", "P3M"},
    {"YEAR", "P1Y"},
    {"DECADE", "P10Y"},
    {"CENTURY", "P100Y"},
    {"MILLENNIUM", "P1000Y"},
});

Long days_of(Millis local) {
  return floor_div(local, kMillisPerDay);
}
CivilDate date_of(Millis local) {
  return date_from_days(days_of(local));
}

constexpr auto kFields = std::to_array<TimeField>({
    {"EPOCH", "PT1S", [](Millis t) { return floor_div(t, kMillisPerSecond); }},
    {"MILLISECOND", "PT0.001S", [](Millis t) { return floor_mod(t, kMillisPerSecond); }},
    {"SECOND", "PT1S", [](Millis t) { return floor_mod(t, kMillisPerMinute) / kMillisPerSecond; }},
    {"MINUTE", "PT1M", [](Millis t) { return floor_mod(t, kMillisPerHour) / kMillisPerMinute; }},
    {"HOUR", "PT1H", [](Millis t) { return floor_mod(t, kMillisPerDay) / kMillisPerHour; }},
    {"DAY", "P1D", [](Millis t) -> Long { return date_of(t).day; }},
    {"DOW", "P1D", [](Millis t) -> Long { return day_of_week(days_of(t)); }},
    {"ISODOW", "P1D", [](Millis t) -> Long { return day_of_week(days_of(t)); }},
    {"DOY", "P1D", [](Millis t) -> Long { return day_of_year(days_of(t)); }},
    {"WEEK", "P1W", [](Millis t) -> Long { return iso_week(days_of(t)).week; }},
    {"MONTH", "P1M", [](Millis t) -> Long { return date_of(t).month; }},
    {"QUARTER", "P3M", [](Millis t) -> Long { return (date_of(t).month + 2) / 3; }},
    {"YEAR", "P1Y", [](Millis t) { return date_of(t).year; }},
    {"ISOYEAR", "P1W", [](Millis t) { return iso_week(days_of(t)).year; }},
    {"DECADE", "P1Y", [](Millis t) { return floor_div(date_of(t).year, 10); }},
    {"CENTURY", "P1Y", [](Millis t) { return floor_div(date_of(t).year + 99, 100); }},
    {"MILLENNIUM", "P1Y", [](Millis t) { return floor_div(date_of(t).year + 999, 1000); }},
});

template <typename Entry, std::size_t kSize>
const Entry& find_unit(const std::array<Entry, kSize>& entries, std::string_view name) {
  for (const Entry& entry : entries) {
    if (equal_ignoring_case(entry.name, name)) return entry;
  }
  const std::string names =
      fmt::to_string(fmt::join(entries | std::views::transform(&Entry::name), ", "));
  fail(ErrorKind::kInvalidInput, "Unknown time unit '{}'. Use one of {}.", name, names);
}

}  // namespace

std::string_view period_of_unit(std::string_view unit) {
  return find_unit(kUnits, unit).period;
}

const TimeField& TimeField::named(std::string_view name) {
  return find_unit(kFields, name);
}

}  // namespace ogham
