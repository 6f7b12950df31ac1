#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/granularity.h"
#include "expr/expr.h"
#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

/// A query's granularity.
struct TimeBuckets {
  std::string period;  // ISO 8601, or empty for one bucket of all time.
  TimeZone zone;       // Results give their times in this too.
  std::optional<Millis> origin;

  bool is_all() const { return period.empty(); }
  Granularity granularity() const;
  /// The start of the bucket of `time`, as a TIMESTAMP.
  Expr floor(Expr time) const;
};

/// Takes a name, a duration or a period. Null is `all`.
TimeBuckets read_granularity(const JsonField& spec);

/// Takes one interval, a list, or an object with a list. They come ascending, apart and not empty.
std::vector<Interval> read_intervals(const JsonField& spec);

/// A column as a TIMESTAMP. Rows that have no such column are at time 0, as in Druid.
Expr time_of(std::string_view column, const Scope& scope);

/// Whether `time`, in milliseconds, is in any of the intervals.
Expr is_within(const Expr& time, std::span<const Interval> intervals);

}  // namespace ogham::native
