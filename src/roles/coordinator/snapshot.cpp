#include "roles/coordinator/snapshot.h"

#include <algorithm>
#include <ranges>

namespace ogham {

std::vector<std::span<const SegmentState>> Survey::datasources() const {
  const auto datasource = [](const SegmentState& segment) -> const std::string& {
    return segment.record->id.datasource;
  };
  std::vector<std::span<const SegmentState>> groups;
  for (auto start = segments.begin(); start != segments.end();) {
    const auto end =
        std::ranges::upper_bound(start, segments.end(), datasource(*start), {}, datasource);
    groups.emplace_back(start, end);
    start = end;
  }
  return groups;
}

// Both maps are in order of id, so one pass joins them.
Survey survey(const ClusterSnapshot& cluster) {
  Survey result;
  result.segments.reserve(cluster.state.copies().size());
  auto held = cluster.state.copies().begin();
  const auto held_end = cluster.state.copies().end();
  for (const auto& [datasource, segments] : cluster.used) {
    const RulesInForce rules(cluster.rules, datasource, cluster.now);
    for (const auto& [id, record] : segments) {
      while (held != held_end && held->first < id) result.strays.push_back(&*held++);
      result.segments.push_back({.record = &record, .rule = &rules.rule_for(id.interval)});
      if (held != held_end && held->first == id) result.segments.back().copies = (held++)->second;
    }
  }
  while (held != held_end) result.strays.push_back(&*held++);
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
