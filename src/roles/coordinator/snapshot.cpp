#include "roles/coordinator/snapshot.h"

#include <algorithm>
#include <ranges>

namespace ogham {
namespace {

/// Both maps are in order of id, so one pass joins them.
void join(const UsedSegments::Segments& segments, std::map<SegmentId, Copies>::const_iterator& held,
          const ClusterSnapshot& cluster, ClusterSurvey& result) {
  const RulesInForce rules(cluster.rules, segments.begin()->first.datasource, cluster.now);
  const auto end = cluster.state.copies().end();
  for (const auto& [id, record] : segments) {
    while (held != end && held->first < id) result.strays.push_back(&*held++);
    const Rule& rule = rules.rule_for(id.interval);
    result.segments.push_back({.record = &record,
                               .rule = &rule,
                               .datasource = &segments,
                               .size_bytes = record.size_bytes(),
                               .wants_copies = record.file && rule.wants_copies()});
    if (held != end && held->first == id) result.segments.back().copies = (held++)->second;
  }
}

}  // namespace

std::vector<std::span<const SegmentState>> ClusterSurvey::datasources() const {
  const auto together = [](const SegmentState& a, const SegmentState& b) {
    return a.datasource == b.datasource;
  };
  return {std::from_range, segments | std::views::chunk_by(together)};
}

ClusterSurvey survey(const ClusterSnapshot& cluster) {
  ClusterSurvey result;
  result.segments.reserve(cluster.state.copies().size());
  auto held = cluster.state.copies().begin();
  for (const auto& [datasource, segments] : cluster.used) join(segments, held, cluster, result);
  while (held != cluster.state.copies().end()) result.strays.push_back(&*held++);
  return result;
}

ClusterSurvey survey(const ClusterSnapshot& cluster, const std::string& datasource) {
  ClusterSurvey result;
  if (const auto used = cluster.used.find(datasource); used != cluster.used.end()) {
    auto held = cluster.state.copies().lower_bound(used->second.begin()->first);
    join(used->second, held, cluster, result);
  }
  return result;
}

bool is_served(const Copy& copy, const ClusterState& state) {
  return copy.state == Copy::State::kServed && state.servers()[copy.server].is_live();
}

bool is_served(const SegmentState& segment, const ClusterState& state) {
  return std::ranges::any_of(segment.copies,
                             [&](const Copy& copy) { return is_served(copy, state); });
}

}  // namespace ogham
