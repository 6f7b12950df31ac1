#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>

#include "backends/metadata/used_segments.h"
#include "protocol/notices.h"
#include "roles/coordinator/plan.h"
#include "roles/duty.h"
#include "roles/inventory.h"

namespace ogham {

/// Has segments loaded, replicated, moved and dropped as the rules say, makes them due, and retires
/// those that are overshadowed. It does the I/O; plan_round() decides. It works for one term, from
/// construction to destruction. Thread-safe.
class Coordinator {
 public:
  Coordinator(const Epoch& epoch, MetadataStore& metadata, Notices notices, Lifetimes lifetimes);
  ~Coordinator();

  const Epoch& epoch() const { return epoch_; }
  MetadataStore& metadata() const { return metadata_; }

  /// Shows `look` the cluster as of the last round. The next round waits for it.
  void inspect(const std::function<void(const ClusterSnapshot&)>& look) const;

  /// Waits, for a few seconds at most, until a round has seen all that has happened so far.
  void catch_up();

  void set_rules(std::string_view datasource, std::span<const Rule> rules);
  /// Changes the fields that `json` has.
  void configure(std::string_view json);

 private:
  void run_round();
  void coordinate();
  ClusterSnapshot snapshot() const;

  void follow_historicals();
  void follow_metadata();
  void follow_brokers();

  void book(const PlacementPlan& placement);
  void send_queues();
  void change_visibility(const VisibilityPlan& plan);
  void report_stuck(const std::map<ChangeId, std::string>& stuck);
  void wake_when_lifetimes_end(Millis planned_at);

  Epoch epoch_;
  MetadataStore& metadata_;
  Notices notices_;
  Lifetimes lifetimes_;

  /// Only rounds change what follows, so they read it without this.
  mutable std::shared_mutex mutex_;
  RuleBook rules_;
  StoredSettings settings_;
  ClusterState state_;
  UsedSegments used_;
  Pins pins_;
  std::optional<ChangeId> change_at_takeover_;

  Inventory inventory_;
  std::set<ChangeId> stuck_;
  std::atomic<std::int64_t> rule_changes_ = 0;  // Counts down, so as not to pass for a change.
  std::mutex configure_mutex_;

  std::mutex rounds_mutex_;
  std::condition_variable round_ended_;
  std::uint64_t rounds_begun_ = 0;
  std::uint64_t last_round_ended_ = 0;

  Duty duty_;
};

}  // namespace ogham
