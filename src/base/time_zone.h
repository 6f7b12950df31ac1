#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace ogham {

class TextCursor;

/// UTC, a fixed offset or a zone of the IANA database. An immutable value.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;

  /// Takes "UTC", "-08:00" or "America/Los_Angeles". Throws kInvalidInput for anything else.
  static TimeZone parse(std::string_view name);
  /// Like parse, but empty for anything else.
  static std::optional<TimeZone> find(std::string_view name);

  std::string name() const;

  /// Whether the offset is the same at every instant.
  bool is_fixed() const { return rules_ == nullptr; }

  /// Local time minus UTC at `instant`.
  Millis offset_at(Millis instant) const;

  /// What clocks here show at `instant`.
  Millis to_local(Millis instant) const;

  /// The instant at which clocks here show `local`: the earlier one if they show it twice, and
  /// one past the gap if they skip it.
  Millis to_instant(Millis local) const;

  bool operator==(const TimeZone&) const = default;

 private:
  class Rules;

  const Rules* rules_ = nullptr;  // Lives as long as the process.
  Millis fixed_offset_ = 0;
};

/// Reads Z, +08, +0800 or +08:00, which may have seconds too.
std::optional<Millis> take_utc_offset(TextCursor& cursor);

/// Writes +08:00, with seconds only if it has any.
std::string format_utc_offset(Millis offset, std::string_view separator = ":");

}  // namespace ogham
