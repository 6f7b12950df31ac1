#include "roles/coordinator/cluster_state.h"

#include <algorithm>
#include <utility>

namespace ogham {
namespace {

using Presence = ServerState::Presence;

void erase_copy(Copies& copies, ServerIndex server) {
  const auto found = std::ranges::find(copies, server, &Copy::server);
  if (found != copies.end()) copies.erase(found);
}

void set_copy(Copies& copies, Copy copy) {
  erase_copy(copies, copy.server);
  copies.push_back(copy);
}

}  // namespace

ClusterState::ClusterState(std::span<const KnownServer> known, Millis now) {
  for (const auto& [address, tier, lost_at] : known) {
    ServerState& server = servers_[index_of(address)];
    server.notice.tier = tier;
    server.presence = Presence::kLost;
    server.lost_at = std::min(lost_at.value_or(now), now);
    server.copies_known = false;
  }
}

ServerIndex ClusterState::index_of(const std::string& address) {
  const auto [entry, added] = indexes_.try_emplace(address, servers_.size());
  if (added) servers_.push_back({.notice = {.address = address}});
  return entry->second;
}

void ClusterState::observe(const std::map<std::string, Inventory::Server>& live,
                           std::span<const Inventory::Change> changes, Millis now) {
  for (const auto& [address, added, removed] : changes) {
    const ServerIndex index = index_of(address);
    ServerState& server = servers_[index];
    if (!live.contains(address)) {
      server.presence = Presence::kLost;
      server.lost_at = now;
      withdraw_orders(index);
      continue;
    }
    if (!server.is_live() && server.segments > 0) remove_all_copies(index);
    server.presence = Presence::kLive;
    server.copies_known = true;
    server.segments += added.size() - removed.size();
    for (const SegmentId& id : added) add_served(index, id);
    for (const SegmentId& id : removed) remove_copy(index, id);
  }
  for (const auto& [address, server] : live) {
    const ServerIndex index = index_of(address);
    if (servers_[index].notice.run != server.notice.run) withdraw_orders(index);
    servers_[index].notice = server.notice;
  }
}

// By the time the server could obey, a copy that it was to drop may be the last.
void ClusterState::withdraw_orders(ServerIndex server) {
  for (const auto& [id, order] : std::exchange(servers_[server].queue, {})) {
    if (order.purpose == Purpose::kDrop) {
      add_served(server, id);
    } else {
      remove_copy(server, id);
    }
  }
}

void ClusterState::observe_failures(std::span<const LoadFailures> reports) {
  for (ServerState& server : servers_) server.failures.clear();
  for (const auto& [address, failures] : reports) {
    const auto index = indexes_.find(address);
    if (index == indexes_.end()) continue;
    for (const LoadFailure& failure : failures) {
      servers_[index->second].failures[failure.segment] = failure;
      cancel_load(index->second, failure.segment);
    }
  }
}

void ClusterState::forget_lost(Millis time) {
  for (ServerIndex index = 0; index < servers_.size(); ++index) {
    ServerState& server = servers_[index];
    if (server.presence != Presence::kLost || server.lost_at > time) continue;
    server.presence = Presence::kGone;
    remove_all_copies(index);
  }
}

void ClusterState::book(const Order& order) {
  const SegmentId& id = order.order.segment;
  const auto state = order.order.file ? Copy::State::kLoading : Copy::State::kDropping;
  set_copy(copies_[id], {.server = order.server, .state = state});
  servers_[order.server].queue[id] = order;
}

void ClusterState::cancel_load(ServerIndex server, const SegmentId& segment) {
  const auto& queue = servers_[server].queue;
  const auto found = queue.find(segment);
  if (found != queue.end() && found->second.purpose != Purpose::kDrop) remove_copy(server, segment);
}

void ClusterState::add_served(ServerIndex server, const SegmentId& segment) {
  set_copy(copies_[segment], {.server = server});
  servers_[server].queue.erase(segment);
}

void ClusterState::remove_copy(ServerIndex server, const SegmentId& segment) {
  if (const auto found = copies_.find(segment); found != copies_.end()) {
    erase_copy(found->second, server);
    if (found->second.empty()) copies_.erase(found);
  }
  servers_[server].queue.erase(segment);
}

void ClusterState::remove_all_copies(ServerIndex server) {
  for (auto entry = copies_.begin(); entry != copies_.end();) {
    erase_copy(entry->second, server);
    entry = entry->second.empty() ? copies_.erase(entry) : std::next(entry);
  }
  servers_[server].segments = 0;
}

std::vector<KnownServer> ClusterState::known_servers() const {
  std::vector<KnownServer> known;
  for (const auto& [address, index] : indexes_) {
    const ServerState& server = servers_[index];
    if (server.presence == Presence::kGone) continue;
    known.push_back({.address = address, .tier = server.notice.tier});
    if (!server.is_live()) known.back().lost_at = server.lost_at;
  }
  return known;
}

}  // namespace ogham
