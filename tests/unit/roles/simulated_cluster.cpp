#include "roles/simulated_cluster.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/stopwatch.h"

namespace ogham {
namespace {

constexpr int kRoundsMax = 2000;

bool changes_nothing(const VisibilityPlan& plan) {
  return plan.to_cool.empty() && plan.to_warm.empty() && plan.loaded_publications.empty() &&
         plan.to_retire.empty();
}

}  // namespace

SegmentRecord day_segment(const std::string& datasource, std::int64_t day, Millis version,
                          std::uint64_t bytes) {
  return {.id = {.datasource = datasource,
                 .interval = {.start = day * kMillisPerDay, .end = (day + 1) * kMillisPerDay},
                 .version = version},
          .core_partitions = 1,
          .file = StoredFile{.size_bytes = bytes}};
}

void SimulatedCluster::join(const std::string& address, const std::string& tier,
                            std::uint64_t capacity_bytes) {
  Historical& historical = historicals_[address];
  historical.live = true;
  historical.notice.address = address;
  historical.notice.tier = tier;
  historical.notice.capacity_bytes = capacity_bytes;
  historical.notice.capacity_segments = 1'000'000;
}

void SimulatedCluster::lose(const std::string& address) {
  historicals_.at(address).live = false;
}

void SimulatedCluster::change_leader() {
  state_ = ClusterState(state_.known_servers(), now);
  ++epoch_;
  change_at_takeover_ = used_.latest_change();
  for (Historical& historical : historicals_ | std::views::values) historical.seen = false;
}

void SimulatedCluster::publish(std::vector<SegmentRecord> segments) {
  const ChangeId publication = used_.latest_change() + 1;
  for (SegmentRecord& segment : segments) {
    segment.publication = publication;
    publications_[publication].push_back(segment.id);
  }
  used_.apply({.segments = std::move(segments), .latest = publication});
}

std::vector<Inventory::Change> SimulatedCluster::take_changes() {
  std::vector<Inventory::Change> changes;
  for (auto& [address, historical] : historicals_) {
    Inventory::Change change = {.address = address};
    if (historical.live && historical.seen) {
      change.added.assign_range(historical.added);
      change.removed.assign_range(historical.removed);
    } else if (historical.live) {
      change.added.assign_range(historical.sizes | std::views::keys);
    }
    if (historical.live || historical.seen) changes.push_back(std::move(change));
    historical.seen = historical.live;
    historical.added.clear();
    historical.removed.clear();
  }
  return changes;
}

CoordinatorPlan SimulatedCluster::coordinate() {
  const std::vector<Inventory::Change> changes = take_changes();
  std::map<std::string, Inventory::Server> live;
  for (const auto& [address, historical] : historicals_) {
    if (historical.live) live[address] = {.notice = historical.notice};
  }

  const Stopwatch stopwatch;
  state_.observe(live, changes, now);
  state_.forget_lost(now - lifetimes.lost_server);
  CoordinatorPlan plan = plan_round({.used = used_.datasources(),
                                     .rules = rules,
                                     .config = config,
                                     .state = state_,
                                     .pins = pins,
                                     .lifetimes = lifetimes,
                                     .epoch = epoch_,
                                     .change_at_takeover = change_at_takeover_,
                                     .now = now});
  for (const auto& [server, id] : plan.placement.cancelled) state_.cancel_load(server, id);
  for (const Order& order : plan.placement.orders) state_.book(order);
  totals.slowest_round_seconds =
      std::max(totals.slowest_round_seconds, static_cast<double>(stopwatch.millis()) / 1000);
  ++totals.rounds;

  for (const VisibilityPlan& visibility : plan.visibility) apply(visibility);
  return plan;
}

void SimulatedCluster::apply(const VisibilityPlan& plan) {
  const auto change = [this](const std::vector<SegmentId>& ids, bool SegmentRecord::* flag,
                             bool value) {
    SegmentChanges changes = {.latest = used_.latest_change() + 1};
    for (const SegmentId& id : ids) {
      if (const SegmentRecord* segment = find(id)) {
        changes.segments.emplace_back(*segment).*flag = value;
      }
    }
    if (!ids.empty()) used_.apply(std::move(changes));
  };
  change(plan.to_cool, &SegmentRecord::cold, true);
  change(plan.to_warm, &SegmentRecord::cold, false);
  for (const ChangeId publication : plan.loaded_publications) {
    change(publications_.extract(publication).mapped(), &SegmentRecord::due, true);
  }
  change(plan.to_retire, &SegmentRecord::used, false);
}

void SimulatedCluster::obey(double chance) {
  std::bernoulli_distribution in_time(chance);
  for (const ServerState& server : state_.servers()) {
    Historical& historical = historicals_.at(server.notice.address);
    if (!historical.live) continue;
    historical.notice.coordinator_epoch = epoch_;
    for (const Order& order : server.queue | std::views::values) {
      if (in_time(random_)) carry_out(order.order, historical);
    }
  }
}

void SimulatedCluster::carry_out(const LoadOrder& order, Historical& historical) {
  const SegmentId& id = order.segment;
  if (order.file.has_value() == historical.sizes.contains(id)) return;
  if (order.file) {
    ++totals.loads;
    historical.sizes[id] = order.file->size_bytes;
    historical.notice.used_bytes += order.file->size_bytes;
    historical.added.insert(id);
    return;
  }
  ++totals.drops;
  historical.notice.used_bytes -= historical.sizes.extract(id).mapped();
  historical.removed.insert(id);
  const auto has_it = [&](const Copy& copy) {
    return historicals_.at(state_.servers()[copy.server].notice.address).sizes.contains(id);
  };
  const SegmentRecord* segment = find(id);
  if (segment != nullptr && !segment->cold &&
      std::ranges::none_of(state_.copies().at(id), has_it)) {
    ++totals.last_copies_dropped;
  }
}

bool SimulatedCluster::settle(double chance) {
  for (int round = 0; round < kRoundsMax; ++round) {
    const CoordinatorPlan plan = coordinate();
    const auto is_busy = [](const ServerState& one) { return one.is_live() && !one.queue.empty(); };
    const auto is_deaf = [this](const ServerState& one) {
      return one.is_live() && one.notice.coordinator_epoch != epoch_;
    };
    if (std::ranges::none_of(state_.servers(), is_busy) &&
        std::ranges::none_of(state_.servers(), is_deaf) && plan.placement.cancelled.empty() &&
        std::ranges::all_of(plan.visibility, changes_nothing)) {
      return true;
    }
    obey(chance);
  }
  return false;
}

std::set<std::string> SimulatedCluster::holders(const SegmentId& id) const {
  std::set<std::string> addresses;
  for (const auto& [address, historical] : historicals_) {
    if (historical.live && historical.sizes.contains(id)) addresses.insert(address);
  }
  return addresses;
}

const SegmentRecord* SimulatedCluster::find(const SegmentId& id) const {
  const auto datasource = used_.datasources().find(id.datasource);
  if (datasource == used_.datasources().end()) return nullptr;
  const auto found = datasource->second.find(id);
  return found == datasource->second.end() ? nullptr : &found->second;
}

double SimulatedCluster::imbalance() const {
  std::vector<double> fills;
  double used = 0;
  double capacity = 0;
  for (const Historical& historical : historicals_ | std::views::values) {
    if (!historical.live) continue;
    const HistoricalNotice& notice = historical.notice;
    used += static_cast<double>(notice.used_bytes);
    capacity += static_cast<double>(notice.capacity_bytes);
    fills.push_back(static_cast<double>(notice.used_bytes) / notice.capacity_bytes);
  }
  const double mean = used / capacity;
  return std::max(std::ranges::max(fills) / mean - 1, 1 - std::ranges::min(fills) / mean);
}

std::map<std::size_t, std::size_t> SimulatedCluster::copy_counts() const {
  std::map<const SegmentRecord*, std::size_t> copies;
  for (const auto& segments : used_.datasources() | std::views::values) {
    for (const SegmentRecord& segment : segments | std::views::values) copies[&segment] = 0;
  }
  for (const Historical& historical : historicals_ | std::views::values) {
    if (!historical.live) continue;
    for (const SegmentId& id : historical.sizes | std::views::keys) ++copies[find(id)];
  }
  copies.erase(nullptr);
  std::map<std::size_t, std::size_t> counts;
  for (const std::size_t count : copies | std::views::values) ++counts[count];
  return counts;
}

}  // namespace ogham
