#include "base/time_zone.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

constexpr Millis kCalendarCycle = kDaysPer400Years * kMillisPerDay;
// By then (late 2106) every zone only repeats yearly rules, and those repeat with the calendar.
constexpr Millis kCycleStart = 50'000 * kMillisPerDay;
// In 1696, before any zone's first change.
constexpr Millis kHistoryStart = -100'000 * kMillisPerDay;

const std::chrono::time_zone* locate_zone(std::string_view name) {
  const std::chrono::tzdb& database = std::chrono::get_tzdb();
  const auto link = std::ranges::find(database.links, name, &std::chrono::time_zone_link::name);
  if (link != database.links.end()) name = link->target();
  const auto zone = std::ranges::find(database.zones, name, &std::chrono::time_zone::name);
  return zone == database.zones.end() ? nullptr : &*zone;
}

}  // namespace

/// A zone's offsets as a table, since std::chrono takes a lock and makes a string for each answer.
class TimeZone::Rules {
 public:
  Rules(std::string_view name, const std::chrono::time_zone& zone) : name_(name) {
    std::chrono::sys_seconds next{std::chrono::seconds(kHistoryStart / kMillisPerSecond)};
    while (next.time_since_epoch().count() < (kCycleStart + kCalendarCycle) / kMillisPerSecond) {
      const std::chrono::sys_info span = zone.get_info(next);
      if (!offsets_.empty()) changes_.push_back(next.time_since_epoch().count() * kMillisPerSecond);
      offsets_.push_back(span.offset.count() * kMillisPerSecond);
      if (span.end <= next) break;
      next = span.end;
    }
  }

  /// Null if the database has no such zone.
  static const Rules* find(std::string_view name) {
    static std::mutex mutex;
    static std::map<std::string, Rules, std::less<>> loaded;
    const std::scoped_lock lock(mutex);
    if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;
    const std::chrono::time_zone* zone = locate_zone(name);
    if (zone == nullptr) return nullptr;
    return &loaded.try_emplace(std::string(name), name, *zone).first->second;
  }

  const std::string& name() const { return name_; }

  Millis offset_at(Millis instant) const {
    if (instant > kCycleStart) instant = kCycleStart + ((instant - kCycleStart) % kCalendarCycle);
    return offsets_[std::ranges::upper_bound(changes_, instant) - changes_.begin()];
  }

 private:
  std::string name_;
  std::vector<Millis> changes_;
  std::vector<Millis> offsets_;  // Before each change, then after the last.
};

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  TimeZone zone;
  if (equal_ignoring_case(name, "UTC") || name == "Etc/UTC" || name == "GMT") return zone;
  TextCursor cursor(name);
  if (const auto offset = take_utc_offset(cursor); offset && cursor.at_end()) {
    zone.fixed_offset_ = *offset;
    return zone;
  }
  zone.rules_ = Rules::find(name);
  if (zone.rules_ == nullptr) return std::nullopt;
  return zone;
}

TimeZone TimeZone::parse(std::string_view name) {
  if (const auto zone = find(name)) return *zone;
  fail(ErrorKind::kInvalidInput,
       "Unknown time zone '{}'. Use UTC, an offset such as -08:00, or a name such as "
       "America/Los_Angeles.",
       name);
}

std::string TimeZone::name() const {
  if (rules_ != nullptr) return rules_->name();
  return fixed_offset_ == 0 ? "UTC" : format_utc_offset(fixed_offset_);
}

Millis TimeZone::offset_at(Millis instant) const {
  return rules_ == nullptr ? fixed_offset_ : rules_->offset_at(instant);
}

Millis TimeZone::to_local(Millis instant) const {
  return saturate(WideMillis{instant} + offset_at(instant));
}

Millis TimeZone::to_instant(Millis local) const {
  const Millis before = offset_at(saturate(WideMillis{local} - kMillisPerDay));
  const Millis early = saturate(WideMillis{local} - before);
  const Millis after = offset_at(early);
  if (after == before) return early;
  const Millis late = saturate(WideMillis{local} - after);
  return offset_at(late) == after ? late : early;
}

std::optional<Millis> take_utc_offset(TextCursor& cursor) {
  if (cursor.take('Z') || cursor.take('z')) return 0;
  TextCursor ahead = cursor;
  const bool negative = ahead.take('-');
  if (!negative && !ahead.take('+')) return std::nullopt;
  const auto hours = ahead.take_number(2, 2);
  if (!hours || *hours > 23) return std::nullopt;
  Millis offset = *hours * kMillisPerHour;
  cursor = ahead;
  for (const Millis unit : {kMillisPerMinute, kMillisPerSecond}) {
    ahead.take(':');
    const auto count = ahead.take_number(2, 2);
    if (!count || *count > 59) break;
    offset += *count * unit;
    cursor = ahead;
  }
  return negative ? -offset : offset;
}

std::string format_utc_offset(Millis offset, std::string_view separator) {
  const Millis seconds = std::abs(offset) / kMillisPerSecond;
  std::string text = fmt::format("{}{:02}{}{:02}", offset < 0 ? '-' : '+', seconds / 3600,
                                 separator, seconds / 60 % 60);
  if (seconds % 60 != 0) text += fmt::format("{}{:02}", separator, seconds % 60);
  return text;
}

}  // namespace ogham
