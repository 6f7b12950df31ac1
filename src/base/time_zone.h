#pragma once

#include <string>
#include <string_view>

#include "base/time.h"

namespace ogham {

/// UTC, a fixed offset or a zone of the IANA database. An immutable value.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;

  /// Takes "UTC", "-08:00" or "America/Los_Angeles". Throws kInvalidInput for anything else.
  static TimeZone parse(std::string_view name);

  std::string name() const;

  /// Local time minus UTC at `instant`.
  Millis offset_at(Millis instant) const;

  /// The instant at which clocks here show `local`: the earlier one if they show it twice, and
  /// one past the gap if they skip it.
  Millis to_instant(Millis local) const;

  bool operator==(const TimeZone&) const = default;

 private:
  const void* rules_ = nullptr;  // A std::chrono::time_zone, whose header is costly to include.
  Millis fixed_offset_ = 0;
};

}  // namespace ogham
