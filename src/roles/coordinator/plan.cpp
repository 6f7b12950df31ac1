#include "roles/coordinator/plan.h"

#include <algorithm>
#include <ranges>

#include "roles/coordinator/balancing.h"
#include "roles/coordinator/replication.h"

namespace ogham {
namespace {

void remove_unless_pinned(const SegmentId& id, const Copies& copies, Ledger& ledger) {
  const Pins& pins = ledger.cluster().pins;
  if (pins.all || pins.segments.contains(id)) return;
  for (const Copy& copy : copies) ledger.remove(id, copy);
}

void plan_drops(ClusterSurvey& all, Ledger& ledger) {
  for (const auto* stray : all.strays) remove_unless_pinned(stray->first, stray->second, ledger);
  for (SegmentState& segment : all.segments) {
    if (segment.wants_copies) {
      trim_copies(segment, ledger);
    } else if (segment.record->cold) {
      remove_unless_pinned(segment.record->id, segment.copies, ledger);
    }
  }
}

/// The latest rows of a datasource come first, as they are the most wanted. Returns false if a
/// segment that queries need has no copy for lack of room.
bool plan_loads(ClusterSurvey& all, Ledger& ledger, std::map<ChangeId, std::string>& stuck) {
  auto wanted =
      all.segments | std::views::reverse | std::views::filter(&SegmentState::wants_copies);
  const bool room_is_coming = std::ranges::any_of(all.strays, [&](const auto* stray) {
    return std::ranges::any_of(
        stray->second, [&](const Copy& copy) { return ledger.server(copy.server).is_live(); });
  });
  Shortfalls shortfalls;
  for (SegmentState& segment : wanted) {
    if (load_first_copy(segment, ledger)) continue;
    const SegmentRecord& record = *segment.record;
    if (record.due) {
      note_shortfall(segment, ledger, shortfalls);
    } else if (!room_is_coming && !stuck.contains(record.publication)) {
      if (auto obstacle = lasting_obstacle(segment, ledger)) stuck[record.publication] = *obstacle;
    }
  }
  // Only when no other drop is under way, which might take the copy that is meant to stay.
  if (!shortfalls.empty() && !ledger.awaits_drops()) {
    for (const SegmentState& segment : wanted | std::views::reverse) {
      give_up_room(segment, ledger, shortfalls);
    }
  }
  for (SegmentState& segment : wanted) load_replicas(segment, ledger, shortfalls);
  return shortfalls.empty();
}

}  // namespace

CoordinatorPlan plan_round(const ClusterSnapshot& cluster) {
  CoordinatorPlan plan;
  if (cluster.config.paused) return plan;
  ClusterSurvey all = survey(cluster);
  for (const std::span<const SegmentState> segments : all.datasources()) {
    plan.visibility.push_back(plan_visibility(segments, cluster.state));
  }
  Ledger ledger(cluster, all.segments);
  plan_drops(all, ledger);
  if (plan_loads(all, ledger, plan.stuck)) plan_moves(ledger);
  plan.placement = ledger.take_plan();
  return plan;
}

}  // namespace ogham
