#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/time.h"

namespace ogham {

/// Names one segment for ever: an id is never used twice. A plain value.
struct SegmentId {
  std::string datasource;
  Interval interval;   // The time chunk.
  Millis version = 0;  // Written as a time, but only its order matters: the higher one wins.
  std::uint32_t partition = 0;

  /// datasource_start_end_version[_partition], the partition left out when 0.
  std::string to_string() const;

  auto operator<=>(const SegmentId&) const = default;
};

/// For boost::unordered_flat_map and its kin.
std::size_t hash_value(const SegmentId& id);

}  // namespace ogham
