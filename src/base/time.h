#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace ogham {

/// Milliseconds since 1970-01-01T00:00:00Z, or a span of them.
using Millis = std::int64_t;

constexpr Millis kMillisPerSecond = 1000;
constexpr Millis kMillisPerMinute = 60 * kMillisPerSecond;
constexpr Millis kMillisPerHour = 60 * kMillisPerMinute;
constexpr Millis kMillisPerDay = 24 * kMillisPerHour;

/// The instants from `start` up to, and not including, `end`.
struct Interval {
  Millis start = 0;
  Millis end = 0;

  bool empty() const { return start >= end; }
  bool contains(Millis time) const { return start <= time && time < end; }
  bool covers(Interval other) const { return start <= other.start && other.end <= end; }
  bool overlaps(Interval other) const { return !intersect(other).empty(); }
  Interval intersect(Interval other) const {
    return {.start = start > other.start ? start : other.start,
            .end = end < other.end ? end : other.end};
  }

  auto operator<=>(const Interval&) const = default;
};

/// Every instant that a row can have. These are Druid's bounds, which leave room for arithmetic.
constexpr Interval kEternity = {.start = std::numeric_limits<Millis>::min() / 2,
                                .end = std::numeric_limits<Millis>::max() / 2};

/// The wall clock, which can step back.
Millis current_time();

}  // namespace ogham
