#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expr/lookup.h"
#include "plan/fragment.h"
#include "timeline/live_place.h"
#include "timeline/segment_id.h"

// What a Broker asks of a data server, as plain values.

namespace ogham {

/// The rows of a segment within an interval.
struct SliceId {
  SegmentId segment;
  Interval interval;
  LivePlace live;
};

/// From a Broker to a server that has announced all of the segments.
struct FragmentRequest {
  Fragment fragment;
  std::vector<SliceId> slices;  // In order of time.
  /// Requests with the same one get the same live rows, until one of them has no slices.
  std::string pin;
  std::vector<std::shared_ptr<const Lookup>> lookups;  // Those that the fragment may apply.
};

}  // namespace ogham
