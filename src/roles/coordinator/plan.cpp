#include "roles/coordinator/plan.h"

#include <algorithm>
#include <map>

#include "timeline/timeline.h"

namespace ogham {
namespace {

using Historicals = std::vector<HistoricalState>;

bool any_has(const Historicals& historicals, std::set<SegmentId> HistoricalState::* list,
             const SegmentId& id) {
  return std::ranges::any_of(historicals,
                             [&](const auto& one) { return (one.*list).contains(id); });
}

HistoricalState* emptiest_for(const SegmentId& id, Historicals& historicals) {
  const auto load = [](const auto& one) { return one.served.size() + one.queued.size(); };
  HistoricalState* best = nullptr;
  for (HistoricalState& candidate : historicals) {
    if (candidate.queued.size() >= kLoadQueueMax || candidate.failed.contains(id)) continue;
    if (best == nullptr || load(candidate) < load(*best)) best = &candidate;
  }
  return best;
}

void book(HistoricalState& historical, LoadOrder order, CoordinatorPlan& plan) {
  historical.queued.insert(order.segment);
  plan.orders.push_back({.historical = historical.name, .order = std::move(order)});
}

/// A publication becomes due as a whole, so that queries see all of a task's rows or none.
void plan_loads(const UsedSegments::Segments& segments, Historicals& historicals,
                CoordinatorPlan& plan) {
  std::map<ChangeId, bool> wholly_loaded;
  for (const auto& [id, segment] : segments) {
    const bool loaded = !segment.file || any_has(historicals, &HistoricalState::served, id);
    if (!segment.due) wholly_loaded.try_emplace(segment.publication, true).first->second &= loaded;
    if (loaded || any_has(historicals, &HistoricalState::queued, id)) continue;
    if (HistoricalState* target = emptiest_for(id, historicals)) {
      book(*target, {.segment = id, .file = segment.file}, plan);
    }
  }
  for (const auto& [publication, loaded] : wholly_loaded) {
    if (loaded) plan.loaded_publications.push_back(publication);
  }
}

/// Only due segments hide others: until then queries still read the old ones.
std::vector<SegmentId> find_overshadowed(const UsedSegments::Segments& segments) {
  std::vector<const SegmentId*> ids;
  std::vector<TimelineEntry> entries;
  for (const auto& [id, segment] : segments) {
    if (!segment.due) continue;
    ids.push_back(&id);
    entries.push_back(segment.timeline_entry());
  }
  std::vector<SegmentId> hidden;
  for (const std::uint32_t entry : Timeline(entries).overshadowed()) hidden.push_back(*ids[entry]);
  return hidden;
}

void plan_drops(const std::set<SegmentId>& droppable, HistoricalState& historical,
                CoordinatorPlan& plan) {
  for (const SegmentId& id : droppable) {
    if (historical.queued.size() >= kLoadQueueMax) return;
    if (historical.served.contains(id) && !historical.queued.contains(id)) {
      book(historical, {.segment = id}, plan);
    }
  }
}

}  // namespace

CoordinatorPlan plan_round(ClusterSnapshot cluster) {
  CoordinatorPlan plan;
  for (const auto& [datasource, segments] : cluster.used) {
    plan_loads(segments, cluster.historicals, plan);
    if (std::vector<SegmentId> hidden = find_overshadowed(segments); !hidden.empty()) {
      plan.overshadowed.push_back(std::move(hidden));
    }
  }
  for (HistoricalState& historical : cluster.historicals) {
    plan_drops(cluster.droppable, historical, plan);
  }
  return plan;
}

}  // namespace ogham
