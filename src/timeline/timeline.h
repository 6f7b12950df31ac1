#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"

namespace ogham {

/// A segment, as far as the timeline cares. Those of one chunk and version make a set.
struct TimelineEntry {
  Interval chunk;
  Millis version = 0;
  std::uint32_t partition = 0;
  /// The set is complete once every partition below this is present. Appended partitions lie
  /// beyond them, and a chunk made by appends has none.
  std::uint32_t core_partitions = 0;
};

/// Says which of a datasource's segments hold its rows: at each instant, the complete set of the
/// highest version. Immutable. Building takes O(n log n), and a look-up O(log n).
class Timeline {
 public:
  /// A stretch of time that one set serves.
  struct Span {
    Interval interval;  // Less than the chunk where a higher version hides the rest.
    Interval chunk;
    Millis version = 0;
    std::uint32_t core_partitions = 0;
    std::span<const std::uint32_t> entries;  // Positions in the constructor's list, by partition.
  };

  /// No two entries may have the same chunk, version and partition.
  explicit Timeline(std::span<const TimelineEntry> entries);
  Timeline(Timeline&&) = default;
  Timeline& operator=(Timeline&&) = default;

  /// The spans that overlap `interval`, whole and in order of time.
  std::span<const Span> lookup(Interval interval) const;

  /// The part of `bounds` around `time` that no span overlaps. No span may hold `time`.
  Interval gap_around(Millis time, Interval bounds) const;

  /// The entries whose every instant a higher version serves, which can never be read again.
  std::vector<std::uint32_t> overshadowed() const;

 private:
  bool is_overshadowed(const Span& set) const;

  std::vector<std::uint32_t> order_;  // The entries, set after set.
  std::vector<Span> sets_;            // Each over its whole chunk, complete or not.
  std::vector<Span> spans_;
};

}  // namespace ogham
