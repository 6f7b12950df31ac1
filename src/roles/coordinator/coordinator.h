#pragma once

#include <map>
#include <set>
#include <vector>

#include "backends/metadata/used_segments.h"
#include "protocol/notices.h"
#include "roles/coordinator/plan.h"
#include "roles/duty.h"

namespace ogham {

/// Has used segments loaded, makes them due, and retires and drops those that are overshadowed.
/// It does the I/O; plan_round() decides. Works from construction to destruction.
class Coordinator {
 public:
  Coordinator(MetadataStore& metadata, Notices notices);

 private:
  void run_round();
  std::vector<HistoricalState> survey_historicals();
  std::set<SegmentId> find_droppable(const std::vector<HistoricalState>& historicals);

  MetadataStore& metadata_;
  Notices notices_;
  Epoch epoch_;
  UsedSegments used_;
  /// For each segment that is served but not used, a change by which it had become unused.
  std::map<SegmentId, ChangeId> unused_since_;
  Duty duty_;
};

}  // namespace ogham
