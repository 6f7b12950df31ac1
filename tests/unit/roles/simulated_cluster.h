#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "roles/coordinator/plan.h"

namespace ogham {

/// The Coordinator's decisions, run against imaginary Historicals and an imaginary metadata store,
/// with a clock that moves only when told to. The same seed gives the same history.
class SimulatedCluster {
 public:
  struct Totals {
    std::uint64_t rounds = 0;
    std::uint64_t loads = 0;
    std::uint64_t drops = 0;
    /// Drops that left a segment which queries need with no copy on any server.
    std::uint64_t last_copies_dropped = 0;
    double slowest_round_seconds = 0;
  };

  explicit SimulatedCluster(std::uint64_t seed = 0) : random_(seed) {}

  /// Adds a Historical, or brings a lost one back with all that it had.
  void join(const std::string& address, const std::string& tier = std::string(kDefaultTier),
            std::uint64_t capacity_bytes = std::uint64_t{1} << 44);
  void lose(const std::string& address);
  /// Elects a Coordinator that knows only what its predecessor stored.
  void change_leader();

  /// Publishes segments together, each a set of one unless it says otherwise.
  void publish(std::vector<SegmentRecord> segments);

  /// A Coordinator's round, without the Historicals doing anything about it.
  CoordinatorPlan coordinate();
  /// Each live Historical carries out each of its orders with this chance.
  void obey(double chance = 1);
  /// Alternates the two until nothing is left to do. Returns false if that does not happen.
  bool settle(double chance = 1);

  /// The live servers that have a segment.
  std::set<std::string> holders(const SegmentId& id) const;
  /// Null once it is unused.
  const SegmentRecord* find(const SegmentId& id) const;
  /// How far the share of its capacity that a live server uses is from the mean, at worst.
  double imbalance() const;
  /// The number of used segments with each count of live copies.
  std::map<std::size_t, std::size_t> copy_counts() const;

  RuleBook rules;
  DynamicConfig config;
  Pins pins;
  Lifetimes lifetimes = {.lost_server = 10 * kMillisPerMinute, .last_copy = 30 * kMillisPerSecond};
  Millis now = 0;
  Totals totals;

 private:
  struct Historical {
    HistoricalNotice notice;
    bool live = false;
    bool seen = false;  // By this Coordinator, since it last joined.
    std::map<SegmentId, std::uint64_t> sizes;
    std::set<SegmentId> added;  // These two since the last round.
    std::set<SegmentId> removed;
  };

  std::vector<Inventory::Change> take_changes();
  void carry_out(const LoadOrder& order, Historical& historical);
  void apply(const VisibilityPlan& plan);

  std::mt19937_64 random_;
  std::map<std::string, Historical> historicals_;
  UsedSegments used_;
  ClusterState state_{{}, 0};
  std::int64_t epoch_ = 1;
  ChangeId change_at_takeover_ = 0;
  std::map<ChangeId, std::vector<SegmentId>> publications_;
};

/// One day's segment of a given size, ready to be published.
SegmentRecord day_segment(const std::string& datasource, std::int64_t day, Millis version = 1,
                          std::uint64_t bytes = 100);

}  // namespace ogham
