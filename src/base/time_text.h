#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "base/time_zone.h"

namespace ogham {

/// Reads ISO 8601 from a bare year down to a fraction, with a T or a space before the time.
/// Text without an offset is in `zone`. Digits beyond milliseconds are cut.
std::optional<Millis> parse_iso_time(std::string_view text, const TimeZone& zone = {});

/// Writes 2016-06-27T00:00:00.000Z, or 2016-06-26T16:00:00.000-08:00 in another zone.
std::string format_iso_time(Millis time, const TimeZone& zone = {});
void append_iso_time(std::string& out, Millis time, const TimeZone& zone = {});

/// Reads start/end, start/period or period/end. Throws kInvalidInput.
Interval parse_interval(std::string_view text, const TimeZone& zone = {});
/// The same, but with _ for the slash.
Interval parse_url_interval(std::string text);

/// Writes start/end in UTC.
std::string format_interval(Interval interval);

}  // namespace ogham
