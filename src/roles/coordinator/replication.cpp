#include "roles/coordinator/replication.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/number_text.h"

namespace ogham {
namespace {

using Tier = Ledger::Tier;

struct Quota {
  const Tier* tier = nullptr;
  std::size_t copies = 0;
};

using Quotas = boost::container::small_vector<Quota, 4>;

/// The tiers that are to have copies.
Quotas quotas_of(const SegmentState& segment, const Ledger& ledger) {
  Quotas quotas;
  if (segment.rule->action == Rule::Action::kBroadcast) {
    for (const auto& [name, tier] : ledger.tiers()) {
      quotas.push_back({.tier = &tier, .copies = tier.active.size() + tier.lost});
    }
  }
  for (const auto& [name, copies] : segment.rule->replicas) {
    if (copies > 0) quotas.push_back({.tier = &ledger.tier(name), .copies = copies});
  }
  return quotas;
}

/// Served or loading, on a server that is to stay.
bool counts(const Copy& copy, const Ledger& ledger) {
  return copy.state != Copy::State::kDropping && ledger.account(copy.server).active;
}

/// One that can be relied on: an earlier Coordinator's order to drop it would have shown by now.
bool is_safe(const Copy& copy, const Ledger& ledger) {
  return copy.state == Copy::State::kServed && ledger.account(copy.server).active &&
         ledger.server(copy.server).notice.coordinator_epoch == ledger.cluster().epoch;
}

bool is_awaited(const Copy& copy, const Ledger& ledger) {
  const ServerState& server = ledger.server(copy.server);
  return copy.state == Copy::State::kServed && !server.is_live() &&
         !ledger.cluster().config.decommissioning.contains(server.notice.address);
}

template <typename Test>
std::size_t count_in(const Tier* tier, const Copies& copies, const Ledger& ledger, Test test) {
  return std::ranges::count_if(copies, [&](const Copy& copy) {
    return ledger.account(copy.server).tier == tier && test(copy, ledger);
  });
}

/// The copies that may come back with a lost server. Nobody waits for those of a new publication.
std::size_t awaited_copies(const SegmentState& segment, const Tier& tier, const Ledger& ledger) {
  if (tier.lost == 0 || segment.record->awaits_loading()) return 0;
  const bool is_old = segment.record->publication <= ledger.cluster().change_at_takeover;
  return count_in(&tier, segment.copies, ledger, is_awaited) +
         (is_old ? tier.lost_with_unknown_copies : 0);
}

/// Of a tier's surplus, loads beyond a complete set go first, unless they are moves.
void trim_tier(SegmentState& segment, const Quota& quota, Ledger& ledger) {
  Copies staying;
  for (const Copy& copy : segment.copies) {
    if (ledger.account(copy.server).tier == quota.tier && counts(copy, ledger)) {
      staying.push_back(copy);
    }
  }
  if (staying.size() <= quota.copies) return;

  const SegmentId& id = segment.record->id;
  const auto urge_to_go = [&](const Copy& copy) {
    const bool loading = copy.state == Copy::State::kLoading;
    const bool moving =
        loading && ledger.server(copy.server).queue.at(id).purpose == Purpose::kMove;
    return std::pair(moving ? 0 : loading ? 2 : 1, ledger.fill(copy.server));
  };
  while (staying.size() > quota.copies) {
    const auto chosen = std::ranges::max_element(staying, {}, urge_to_go);
    const Copy going = *chosen;
    staying.erase(chosen);
    ledger.release(segment, going.server);
    if (going.state == Copy::State::kLoading ||
        count_in(quota.tier, staying, ledger, is_safe) >= quota.copies) {
      ledger.remove(id, going);
    }
  }
}

/// Whether every tier has the copies that it is to have, or else one on each of its servers.
bool is_safely_placed(const SegmentState& segment, const Quotas& quotas, const Ledger& ledger) {
  std::size_t total = 0;
  for (const auto& [tier, wanted] : quotas) {
    const std::size_t safe = count_in(tier, segment.copies, ledger, is_safe);
    if (safe < std::min(wanted, tier->active.size() + tier->lost)) return false;
    total += safe;
  }
  return total > 0;
}

bool has_live_copy(const SegmentState& segment, const Ledger& ledger) {
  return std::ranges::any_of(segment.copies, [&](const Copy& copy) {
    return copy.state != Copy::State::kDropping && ledger.server(copy.server).is_live();
  });
}

}  // namespace

void trim_copies(SegmentState& segment, Ledger& ledger) {
  const Quotas quotas = quotas_of(segment, ledger);
  for (const Quota& quota : quotas) trim_tier(segment, quota, ledger);

  for (const Copy& copy : segment.copies) {
    const Ledger::Account& account = ledger.account(copy.server);
    const bool belongs =
        account.active && std::ranges::contains(quotas, account.tier, &Quota::tier);
    if (belongs || copy.state == Copy::State::kDropping) continue;
    ledger.release(segment, copy.server);
    if (copy.state == Copy::State::kLoading || is_safely_placed(segment, quotas, ledger)) {
      ledger.remove(segment.record->id, copy);
    }
  }
}

bool load_first_copy(SegmentState& segment, Ledger& ledger) {
  if (has_live_copy(segment, ledger)) return true;
  const ClusterSnapshot& cluster = ledger.cluster();
  const Quotas quotas = quotas_of(segment, ledger);
  for (const auto& [tier, wanted] : quotas) {
    const bool patient = cluster.now < tier->last_loss + cluster.lifetimes.last_copy;
    if (patient && awaited_copies(segment, *tier, ledger) > 0) return false;
  }
  for (const auto& [tier, wanted] : quotas) {
    if (const auto target = ledger.choose(segment, tier->active, Purpose::kFirstCopy)) {
      ledger.load(segment, *target, Purpose::kFirstCopy);
      return true;
    }
  }
  return false;
}

void note_shortfall(const SegmentState& segment, const Ledger& ledger, Shortfalls& shortfalls) {
  const Tier* full_tier = nullptr;
  for (const auto& [tier, wanted] : quotas_of(segment, ledger)) {
    for (const ServerIndex index : tier->active) {
      if (ledger.has_room(index, segment)) return;
      if (segment.size_bytes <= ledger.server(index).notice.capacity_bytes) {
        full_tier = tier;
      }
    }
  }
  if (full_tier != nullptr) shortfalls[full_tier] += bytes_of(segment);
}

void give_up_room(const SegmentState& segment, Ledger& ledger, Shortfalls& shortfalls) {
  for (auto& [short_tier, bytes] : shortfalls) {
    if (bytes <= 0 || count_in(short_tier, segment.copies, ledger, is_safe) < 2) continue;
    const auto fill = [&ledger, wanted = short_tier](const Copy& copy) {
      const bool is_there = ledger.account(copy.server).tier == wanted;
      return is_there && is_safe(copy, ledger) ? ledger.fill(copy.server) : -1;
    };
    const Copy going = std::ranges::max(segment.copies, {}, fill);
    ledger.release(segment, going.server);
    ledger.remove(segment.record->id, going);
    bytes -= bytes_of(segment);
  }
}

void load_replicas(SegmentState& segment, Ledger& ledger, const Shortfalls& shortfalls) {
  for (const auto& [tier, wanted] : quotas_of(segment, ledger)) {
    if (shortfalls.contains(tier)) continue;
    std::size_t present = count_in(tier, segment.copies, ledger, counts);
    if (present >= std::min(wanted, tier->active.size())) continue;
    // A broadcast segment is for every server, so no other's copy can stand in for one.
    if (segment.rule->action == Rule::Action::kLoad) {
      present += awaited_copies(segment, *tier, ledger);
    }
    for (; present < wanted; ++present) {
      const auto target = ledger.choose(segment, tier->active, Purpose::kReplica);
      if (!target) break;
      ledger.load(segment, *target, Purpose::kReplica);
    }
  }
}

std::optional<std::string> lasting_obstacle(const SegmentState& segment, const Ledger& ledger) {
  const SegmentId& id = segment.record->id;
  std::optional<std::string> obstacle;
  for (const auto& [tier, wanted] : quotas_of(segment, ledger)) {
    if (tier->lost > 0) return std::nullopt;
    for (const ServerIndex index : tier->active) {
      const ServerState& server = ledger.server(index);
      const auto failure = server.failures.find(id);
      if (failure != server.failures.end() && failure->second.lasting) {
        obstacle = failure->second.reason;
      } else if (ledger.has_room(index, segment) || ledger.account(index).queued > 0) {
        return std::nullopt;
      } else if (ledger.account(index).segments >= server.notice.capacity_segments) {
        obstacle = fmt::format(
            "{} has its limit of {} segments. Choose a coarser segment granularity, or raise the "
            "system's vm.max_map_count and restart.",
            server.notice.address, server.notice.capacity_segments);
      } else if (!obstacle) {
        obstacle = fmt::format(
            "No Historical has room for its {}. Add one, raise historical.max_size, or drop data.",
            format_bytes(segment.size_bytes));
      }
    }
  }
  if (!obstacle) return std::nullopt;
  return fmt::format("Segment {} cannot be loaded. {}", id.to_string(), *obstacle);
}

}  // namespace ogham
