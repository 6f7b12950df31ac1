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

  /// `time` moved by `count` periods, on the calendar of `zone`.
  Millis shift(Millis time, std::int64_t count, const TimeZone& zone = {}) const;

  bool operator==(const Period&) const = default;
};

/// Cuts time into consecutive buckets. An immutable value.
class Granularity {
 public:
  /// Buckets of `period`, counted from `origin` or else as Druid counts them: from 1970-01-01 in
  /// `zone`, and from a Monday for weeks. Throws kInvalidInput unless the period is positive.
  explicit Granularity(Period period, TimeZone zone = {}, std::optional<Millis> origin = {});

  /// One of Druid's names, in either case: none (a millisecond), second, ..., year, and all (one
  /// bucket, kEternity). Throws kInvalidInput listing the names.
  static Granularity named(std::string_view name);

  /// The bucket that holds `time`.
  Interval bucket(Millis time) const;

  bool operator==(const Granularity&) const = default;

 private:
  Granularity() = default;

  Period period_;  // Zero for "all".
  TimeZone zone_;
  std::optional<Millis> origin_;
};

}  // namespace ogham
