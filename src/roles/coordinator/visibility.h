#pragma once

#include <span>
#include <vector>

#include "roles/coordinator/snapshot.h"

namespace ogham {

/// Changes to what queries see of one datasource, to be made in this order.
struct VisibilityPlan {
  std::vector<SegmentId> to_cool;             // The rules want no copy of them.
  std::vector<SegmentId> to_warm;             // Cold, but wanted again.
  std::vector<ChangeId> loaded_publications;  // To be made due, or handed off.
  std::vector<SegmentId> to_retire;           // Overshadowed, or dropped by rule.
};

/// `segments` are those of one datasource.
VisibilityPlan plan_visibility(std::span<const SegmentState> segments, const ClusterState& state);

}  // namespace ogham
