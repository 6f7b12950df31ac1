#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "base/time_zone.h"

namespace ogham {

/// An ISO 8601 period. Months, weeks and days follow the calendar; the rest is elapsed time.
struct Period {
  std::int64_t months = 0;
  std::int64_t weeks = 0;
  std::int64_t days = 0;
  Millis millis = 0;

  /// Reads P1D, pt5m and the like. Throws kInvalidInput.
  static Period parse(std::string_view text);

  /// `time` moved by `count` periods, on the calendar of `zone`. Throws kInvalidInput if that
  /// leaves kEternity.
  Millis shift(Millis time, std::int64_t count, const TimeZone& zone = {}) const;

  bool operator==(const Period&) const = default;
};

/// Cuts time into consecutive buckets. An immutable value.
class Granularity {
 public:
  /// Buckets of `period`, counted from `origin` or else as Druid counts them: from 1970-01-01 in
  /// `zone`, and from a Monday for P1W. Throws kInvalidInput unless the period is positive.
  explicit Granularity(Period period, TimeZone zone = {}, std::optional<Millis> origin = {});

  /// One of Druid's names, in either case: none (a millisecond), second, ..., year, and all (one
  /// bucket, kEternity). Throws kInvalidInput listing the names.
  static Granularity named(std::string_view name);

  /// The bucket that holds `time`.
  Interval bucket(Millis time) const;

  bool operator==(const Granularity&) const = default;

 private:
  Granularity() = default;

  enum class Rule : std::uint8_t {
    kAll,
    kEven,      // Every bucket lasts `length_`.
    kClock,     // A bucket starts at each whole hour, minute or second of the zone's clocks.
    kCalendar,  // Buckets last `length_` on average.
  };

  Interval clock_bucket(Millis time) const;
  Interval calendar_bucket(Millis time) const;

  Rule rule_ = Rule::kAll;
  Period period_;
  TimeZone zone_;
  Millis length_ = 0;
  Millis origin_ = 0;  // A local time for kCalendar; below `length_` for kEven.
};

}  // namespace ogham
