#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace ogham {

/// The same instants in as few intervals as can be: ascending, apart and not empty.
std::vector<Interval> join_intervals(std::vector<Interval> intervals);

/// Whether one of the `joined` intervals shares an instant with `interval`.
bool any_overlaps(std::span<const Interval> joined, Interval interval);

inline bool any_contains(std::span<const Interval> joined, Millis time) {
  return any_overlaps(joined, {.start = time, .end = time + 1});
}

}  // namespace ogham
