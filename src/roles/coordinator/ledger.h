#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "roles/coordinator/snapshot.h"

namespace ogham {

struct CancelledLoad {
  ServerIndex server = 0;
  SegmentId segment;
};

struct PlacementPlan {
  std::vector<Order> orders;
  std::vector<CancelledLoad> cancelled;
};

/// The orders of one round, and how full each server will be once all orders are carried out.
class Ledger {
 public:
  struct Tier {
    std::vector<ServerIndex> active;  // Live, and not being decommissioned.
    std::uint32_t lost = 0;
    std::uint32_t lost_with_unknown_copies = 0;
    Millis last_loss = 0;
    double capacity_bytes = 0;  // These two count the active servers.
    double kept_bytes = 0;

    double mean_fill() const { return capacity_bytes > 0 ? kept_bytes / capacity_bytes : 0; }
  };

  struct Account {
    Tier* tier = nullptr;
    bool active = false;
    double weight = 1;             // The tier's mean capacity over its own.
    double kept_bytes = 0;         // Of the copies that are to stay.
    std::uint64_t disk_bytes = 0;  // Of all that it has or is loading.
    std::uint64_t segments = 0;
    std::size_t queued = 0;
  };

  /// Orders are booked into `segments`. Both arguments outlive the ledger.
  Ledger(const ClusterSnapshot& cluster, std::span<SegmentState> segments);

  const ClusterSnapshot& cluster() const { return cluster_; }
  std::span<SegmentState> segments() const { return segments_; }
  const ServerState& server(ServerIndex index) const { return cluster_.state.servers()[index]; }
  const Account& account(ServerIndex index) const { return accounts_[index]; }
  const std::map<std::string, Tier>& tiers() const { return tiers_; }
  /// One without servers if there is none of that name.
  const Tier& tier(const std::string& name) const;
  std::size_t moves_under_way() const { return moves_; }
  /// Whether a live server has been told to drop anything, and has yet to.
  bool awaits_drops() const { return awaits_drops_; }

  /// The share of its capacity that a server is to keep.
  double fill(ServerIndex index, double more_bytes = 0) const;
  bool has_room(ServerIndex index, const SegmentState& segment) const;
  /// Less urgent orders get less of a queue, so that urgent ones always find a place.
  bool has_queue_for(ServerIndex index, Purpose purpose) const;

  /// For each server, how much it has of the datasource's segments near this one in time,
  /// for its size.
  std::span<const double> crowding(const SegmentState& segment);
  /// The best of `candidates` that can take a copy now: uncrowded, and then empty.
  std::optional<ServerIndex> choose(const SegmentState& segment,
                                    std::span<const ServerIndex> candidates, Purpose purpose);

  void load(SegmentState& segment, ServerIndex index, Purpose purpose);
  /// Stops counting a copy that is to go, now or once it has been replaced.
  void release(const SegmentState& segment, ServerIndex index);
  /// Drops a copy or cancels its load, if the server can be told to.
  void remove(const SegmentId& id, const Copy& copy);

  PlacementPlan take_plan() { return std::move(plan_); }

 private:
  void open_account(ServerIndex index);
  void keep(ServerIndex index, double bytes);

  const ClusterSnapshot& cluster_;
  std::span<SegmentState> segments_;
  std::map<std::string, Tier> tiers_;
  Tier no_tier_;
  std::vector<Account> accounts_;
  std::vector<double> crowding_;
  const SegmentState* crowding_of_ = nullptr;
  std::size_t moves_ = 0;
  bool awaits_drops_ = false;
  PlacementPlan plan_;
};

inline double bytes_of(const SegmentState& segment) {
  return static_cast<double>(segment.size_bytes);
}

}  // namespace ogham
