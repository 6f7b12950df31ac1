#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "base/time_pattern.h"
#include "formats/record_block.h"

namespace ogham {

/// The times that can be stored. One outside them is nearly always a count in the wrong unit.
constexpr Interval kYears0To9999 = {.start = -62'167'219'200'000, .end = 253'402'300'800'000};

/// How a file writes its times: the `format` of Druid's timestampSpec. Immutable.
class TimeFormat {
 public:
  /// auto, iso, posix, millis, micro, nano, or a Joda-Time pattern. Throws kInvalidInput.
  explicit TimeFormat(std::string name);

  const std::string& name() const { return name_; }

  /// Empty unless the cell is a time in this format, in the years 0 to 9999. Text without an offset
  /// is in UTC.
  std::optional<Millis> read(Cell cell) const;

 private:
  enum class Kind : std::uint8_t { kAuto, kIso, kEpoch, kPattern };

  std::optional<Millis> read_text(std::string_view text) const;
  std::optional<Millis> from_count(std::int64_t count) const;
  std::optional<Millis> from_fraction(double count) const;

  std::string name_;
  Kind kind_ = Kind::kEpoch;
  std::int64_t units_per_second_ = kMillisPerSecond;
  std::optional<TimePattern> pattern_;
};

}  // namespace ogham
