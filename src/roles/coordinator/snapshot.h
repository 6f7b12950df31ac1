#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/used_segments.h"
#include "roles/coordinator/cluster_state.h"
#include "roles/coordinator/settings.h"
#include "timeline/rules.h"

namespace ogham {

/// How long the Coordinator waits for a lost Historical to come back.
struct Lifetimes {
  Millis lost_server = 0;  // Before it restores the redundancy of its segments.
  Millis last_copy = 0;    // Before it loads one that has no copy left.
};

/// Which unwanted segments a running query may still ask for.
struct Pins {
  bool all = false;
  std::map<SegmentId, ChangeId> segments;  // Each with a change by which it became unwanted.
};

/// All that the Coordinator's decisions depend on.
struct ClusterSnapshot {
  const UsedSegments::Datasources& used;
  const RuleBook& rules;
  const DynamicConfig& config;
  const ClusterState& state;
  const Pins& pins;
  Lifetimes lifetimes;
  std::int64_t epoch = 0;
  ChangeId change_at_takeover = 0;
  Millis now = 0;
};

/// A used segment, with its rule and its copies.
struct SegmentState {
  const SegmentRecord* record = nullptr;
  const Rule* rule = nullptr;
  Copies copies;

  // Most of a round needs only these, and following `record` would miss the processor's cache.
  const UsedSegments::Segments* datasource = nullptr;
  std::uint64_t size_bytes = 0;
  bool wants_copies = false;
};

/// The used segments, joined with the copies.
struct ClusterSurvey {
  std::vector<SegmentState> segments;  // By id, and so by datasource and time.
  /// The copies of segments that are not used.
  std::vector<const std::map<SegmentId, Copies>::value_type*> strays;

  /// The segments of each datasource.
  std::vector<std::span<const SegmentState>> datasources() const;
};

/// The snapshot outlives the result.
ClusterSurvey survey(const ClusterSnapshot& cluster);
/// Of one datasource.
ClusterSurvey survey(const ClusterSnapshot& cluster, const std::string& datasource);

/// Whether a live server has the segment, and is not about to drop it.
bool is_served(const Copy& copy, const ClusterState& state);
bool is_served(const SegmentState& segment, const ClusterState& state);

}  // namespace ogham
