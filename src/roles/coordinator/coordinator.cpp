#include "roles/coordinator/coordinator.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ogham {

Coordinator::Coordinator(MetadataStore& metadata, Notices notices)
    : metadata_(metadata),
      notices_(notices),
      epoch_(metadata.begin_epoch(Leader::kCoordinator)),
      duty_("Coordinator", [this] { run_round(); }) {
  duty_.watch(notices_.changes());
  duty_.watch(notices_.historicals());
  duty_.watch(notices_.served());
  duty_.watch(notices_.load_failures());
  duty_.watch(notices_.brokers());
  duty_.start();
}

void Coordinator::run_round() {
  ClusterSnapshot cluster = {.used = used_.datasources(), .historicals = survey_historicals()};
  used_.refresh(metadata_);
  cluster.droppable = find_droppable(cluster.historicals);

  const CoordinatorPlan plan = plan_round(std::move(cluster));
  for (const auto& [historical, order] : plan.orders) {
    notices_.load_queue(historical).put(order.segment.to_string(), order);
  }
  for (const ChangeId publication : plan.loaded_publications) {
    notices_.changes().put("coordinator", metadata_.make_due(epoch_, publication));
  }
  for (const std::vector<SegmentId>& segments : plan.overshadowed) {
    notices_.changes().put("coordinator", metadata_.retire(epoch_, segments));
  }
}

// Queues come first: an order leaves one only after its outcome is announced, so none is missed.
std::vector<HistoricalState> Coordinator::survey_historicals() {
  std::map<std::string, HistoricalState> states;
  for (const auto& [name] : notices_.historicals().list()) {
    duty_.watch(notices_.load_queue(name));
    states[name].name = name;
    for (LoadOrder& order : notices_.load_queue(name).list()) {
      states[name].queued.insert(std::move(order.segment));
    }
  }
  for (const auto& [server, segments] : notices_.served().list()) {
    if (states.contains(server)) states[server].served.insert_range(segments);
  }
  for (const LoadFailure& failure : notices_.load_failures().list()) {
    if (states.contains(failure.server)) states[failure.server].failed.insert(failure.segment);
  }
  return {std::from_range, states | std::views::values | std::views::as_rvalue};
}

std::set<SegmentId> Coordinator::find_droppable(const std::vector<HistoricalState>& historicals) {
  std::map<SegmentId, ChangeId> unused;
  for (const HistoricalState& historical : historicals) {
    for (const SegmentId& id : historical.served) {
      const auto datasource = used_.datasources().find(id.datasource);
      if (datasource != used_.datasources().end() && datasource->second.contains(id)) continue;
      const auto known = unused_since_.find(id);
      unused[id] = known == unused_since_.end() ? used_.latest_change() : known->second;
    }
  }
  unused_since_ = std::move(unused);

  ChangeId oldest_view = used_.latest_change();
  for (const BrokerNotice& broker : notices_.brokers().list()) {
    oldest_view = std::min(oldest_view, broker.oldest_view);
  }
  std::set<SegmentId> droppable;
  for (const auto& [id, since] : unused_since_) {
    if (since <= oldest_view) droppable.insert(id);
  }
  return droppable;
}

}  // namespace ogham
