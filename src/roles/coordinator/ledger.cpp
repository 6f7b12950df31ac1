#include "roles/coordinator/ledger.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace ogham {
namespace {

constexpr std::ptrdiff_t kNeighboursMax = 32;  // On each side.

/// What it costs to use a server that is fuller than its tier by a share of `excess`. A segment
/// next to this one costs 1, which is more, or an empty server would take every new segment.
double fill_cost(double excess) {
  return 3 * excess / (1 + 4 * std::abs(excess));
}

double capacity_of(const ServerState& server) {
  return static_cast<double>(std::max<std::uint64_t>(server.notice.capacity_bytes, 1));
}

}  // namespace

Ledger::Ledger(const ClusterSnapshot& cluster, std::span<SegmentState> segments)
    : cluster_(cluster),
      segments_(segments),
      accounts_(cluster.state.servers().size()),
      crowding_(accounts_.size()) {
  for (ServerIndex index = 0; index < accounts_.size(); ++index) open_account(index);
  for (const Tier& tier : tiers_ | std::views::values) {
    const double mean_capacity = tier.capacity_bytes / static_cast<double>(tier.active.size());
    for (const ServerIndex index : tier.active) {
      accounts_[index].weight = mean_capacity / capacity_of(server(index));
    }
  }
  for (const SegmentState& segment : segments) {
    if (!segment.wants_copies) continue;
    for (const Copy& copy : segment.copies) {
      if (copy.state != Copy::State::kDropping) keep(copy.server, bytes_of(segment));
    }
  }
}

void Ledger::open_account(ServerIndex index) {
  const ServerState& state = server(index);
  if (state.presence == ServerState::Presence::kGone) return;
  Tier& tier = tiers_[state.notice.tier];
  const bool leaving = cluster_.config.decommissioning.contains(state.notice.address);
  Account& account = accounts_[index];
  account = {.tier = &tier,
             .active = state.is_live() && !leaving,
             .disk_bytes = state.notice.used_bytes,
             .segments = state.segments,
             .queued = state.queue.size()};
  for (const auto& [id, order] : state.queue) {
    if (!order.order.file) {
      awaits_drops_ = true;
      continue;
    }
    account.disk_bytes += order.order.file->size_bytes;
    ++account.segments;
    if (order.purpose == Purpose::kMove) ++moves_;
  }
  if (account.active) {
    tier.active.push_back(index);
    tier.capacity_bytes += static_cast<double>(state.notice.capacity_bytes);
  } else if (!leaving) {
    ++tier.lost;
    if (!state.copies_known) ++tier.lost_with_unknown_copies;
    tier.last_loss = std::max(tier.last_loss, state.lost_at);
  }
}

void Ledger::keep(ServerIndex index, double bytes) {
  Account& account = accounts_[index];
  account.kept_bytes += bytes;
  if (account.active) account.tier->kept_bytes += bytes;
}

const Ledger::Tier& Ledger::tier(const std::string& name) const {
  const auto found = tiers_.find(name);
  return found == tiers_.end() ? no_tier_ : found->second;
}

double Ledger::fill(ServerIndex index, double more_bytes) const {
  return (accounts_[index].kept_bytes + more_bytes) / capacity_of(server(index));
}

bool Ledger::has_room(ServerIndex index, const SegmentState& segment) const {
  const HistoricalNotice& notice = server(index).notice;
  const Account& account = accounts_[index];
  return account.disk_bytes + segment.size_bytes <= notice.capacity_bytes &&
         account.segments < notice.capacity_segments;
}

bool Ledger::has_queue_for(ServerIndex index, Purpose purpose) const {
  const std::size_t whole = cluster_.config.queue_max;
  const std::size_t reserved = purpose == Purpose::kMove      ? whole / 2
                               : purpose == Purpose::kReplica ? whole / 4
                                                              : 0;
  return accounts_[index].queued < whole - reserved;
}

std::span<const double> Ledger::crowding(const SegmentState& segment) {
  if (std::exchange(crowding_of_, &segment) == &segment) return crowding_;
  std::ranges::fill(crowding_, 0);
  const std::ptrdiff_t position = &segment - segments_.data();
  const std::ptrdiff_t reach = std::min(std::ssize(accounts_), kNeighboursMax);
  const std::ptrdiff_t end = std::min(position + reach + 1, std::ssize(segments_));
  for (std::ptrdiff_t other = std::max(position - reach, 0Z); other < end; ++other) {
    const SegmentState& neighbour = segments_[other];
    if (other == position || neighbour.datasource != segment.datasource) continue;
    const double closeness = 1.0 / static_cast<double>(std::abs(other - position));
    for (const Copy& copy : neighbour.copies) {
      crowding_[copy.server] += closeness * accounts_[copy.server].weight;
    }
  }
  return crowding_;
}

std::optional<ServerIndex> Ledger::choose(const SegmentState& segment,
                                          std::span<const ServerIndex> candidates,
                                          Purpose purpose) {
  std::optional<ServerIndex> best;
  double lowest_cost = 0;
  for (const ServerIndex index : candidates) {
    if (!has_queue_for(index, purpose) || !has_room(index, segment) ||
        std::ranges::contains(segment.copies, index, &Copy::server) ||
        server(index).failures.contains(segment.record->id)) {
      continue;
    }
    const double mean = accounts_[index].tier->mean_fill();
    const double cost =
        crowding(segment)[index] + (mean > 0 ? fill_cost(fill(index) / mean - 1) : 0);
    if (!best || cost < lowest_cost) {
      best = index;
      lowest_cost = cost;
    }
  }
  return best;
}

void Ledger::load(SegmentState& segment, ServerIndex index, Purpose purpose) {
  const SegmentRecord& record = *segment.record;
  plan_.orders.push_back(
      {.server = index, .purpose = purpose, .order = {.segment = record.id, .file = record.file}});
  segment.copies.push_back({.server = index, .state = Copy::State::kLoading});
  keep(index, bytes_of(segment));
  Account& account = accounts_[index];
  account.disk_bytes += record.file->size_bytes;
  ++account.segments;
  ++account.queued;
  if (purpose == Purpose::kMove) ++moves_;
  if (crowding_of_ != &segment) crowding_of_ = nullptr;
}

void Ledger::release(const SegmentState& segment, ServerIndex index) {
  keep(index, -bytes_of(segment));
}

void Ledger::remove(const SegmentId& id, const Copy& copy) {
  if (copy.state == Copy::State::kLoading) {
    plan_.cancelled.push_back({.server = copy.server, .segment = id});
  } else if (is_served(copy, cluster_.state) && has_queue_for(copy.server, Purpose::kDrop)) {
    plan_.orders.push_back({.server = copy.server, .order = {.segment = id}});
    ++accounts_[copy.server].queued;
    awaits_drops_ = true;
  }
}

}  // namespace ogham
