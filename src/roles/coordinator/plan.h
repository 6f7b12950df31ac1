#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "backends/metadata/used_segments.h"
#include "protocol/notices.h"

namespace ogham {

constexpr std::size_t kLoadQueueMax = 500;

struct HistoricalState {
  std::string name;
  std::set<SegmentId> served;
  std::set<SegmentId> queued;  // To be loaded or dropped.
  std::set<SegmentId> failed;  // Not to be ordered again for now.
};

struct ClusterSnapshot {
  const UsedSegments::Datasources& used;
  std::vector<HistoricalState> historicals;
  /// Unused segments that no running query can ask for any more.
  std::set<SegmentId> droppable;
};

struct CoordinatorPlan {
  struct Order {
    std::string historical;
    LoadOrder order;
  };

  std::vector<Order> orders;
  std::vector<ChangeId> loaded_publications;         // To be made due.
  std::vector<std::vector<SegmentId>> overshadowed;  // To be marked unused, by datasource.
};

/// All of the Coordinator's judgement. Equal snapshots give equal plans.
CoordinatorPlan plan_round(ClusterSnapshot cluster);

}  // namespace ogham
