#include "sql/interval_literal.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.h"
#include "base/text_cursor.h"
#include "base/time.h"

namespace ogham {
namespace {

struct Unit {
  std::string_view name;
  std::string_view period;
  std::int64_t count;
  char separator;  // Before this unit's number, when it follows the unit above.
};

constexpr auto kUnits = std::to_array<Unit>({
    {"QUARTER", kOneMonth, 3, 0},
    {"YEAR", kOneMonth, 12, 0},
    {"MONTH", kOneMonth, 1, '-'},
    {"WEEK", kOneMillisecond, 7 * kMillisPerDay, 0},
    {"DAY", kOneMillisecond, kMillisPerDay, 0},
    {"HOUR", kOneMillisecond, kMillisPerHour, ' '},
    {"MINUTE", kOneMillisecond, kMillisPerMinute, ':'},
    {"SECOND", kOneMillisecond, kMillisPerSecond, ':'},
});

const Unit* find_unit(std::string_view name) {
  std::string singular = ascii_upper(name);
  if (singular.ends_with('S')) singular.pop_back();
  const auto* unit = std::ranges::find(kUnits, singular, &Unit::name);
  if (unit != kUnits.end()) return unit;
  fail(ErrorKind::kInvalidInput,
       "An INTERVAL counts in YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND, not {}.",
       name);
}

std::optional<std::int64_t> take_total(TextCursor& cursor, const Unit* first, const Unit* last) {
  if (last < first) return std::nullopt;
  std::int64_t total = 0;
  for (const Unit* unit = first; unit <= last; ++unit) {
    if (unit != first && (unit->separator == 0 || !cursor.take(unit->separator))) return {};
    const auto number = cursor.take_number(1, 10);
    if (!number) return std::nullopt;
    total += *number * unit->count;
  }
  if (last->name != "SECOND" || !cursor.take('.')) return total;
  return cursor.take_thousandths().transform([total](Millis fraction) { return total + fraction; });
}

}  // namespace

IntervalLiteral parse_interval_literal(std::string_view text, std::string_view first,
                                       std::string_view last) {
  TextCursor cursor(text);
  const bool negative = cursor.take('-');
  if (!negative) cursor.take('+');
  const auto total = take_total(cursor, find_unit(first), find_unit(last));
  if (!total || !cursor.at_end()) {
    fail(ErrorKind::kInvalidInput,
         "'{}' does not suit this INTERVAL's units. Write it like INTERVAL '2' HOUR or INTERVAL "
         "'1 12:30' DAY TO MINUTE.",
         text);
  }
  return {.period = find_unit(first)->period, .count = negative ? -*total : *total};
}

}  // namespace ogham
