#include "base/intervals.h"

#include <algorithm>

namespace ogham {

std::vector<Interval> join_intervals(std::vector<Interval> intervals) {
  std::ranges::sort(intervals);
  std::vector<Interval> joined;
  for (const Interval next : intervals) {
    if (next.empty()) continue;
    if (joined.empty() || joined.back().end < next.start) joined.push_back(next);
    joined.back().end = std::max(joined.back().end, next.end);
  }
  return joined;
}

bool any_overlaps(std::span<const Interval> joined, Interval interval) {
  const auto next = std::ranges::upper_bound(joined, interval.start, {}, &Interval::end);
  return next != joined.end() && next->overlaps(interval);
}

}  // namespace ogham
