#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backends/cache/result_cache.h"
#include "backends/event_log.h"
#include "base/stopwatch.h"
#include "protocol/transport.h"
#include "roles/broker/admission.h"
#include "roles/broker/locations.h"
#include "roles/broker/lookup_follower.h"
#include "roles/broker/running_queries.h"
#include "roles/broker/sys/system_tables.h"
#include "roles/broker/view.h"
#include "roles/duty.h"
#include "roles/inventory.h"

namespace ogham {

/// Follows the metadata store and the servers' announcements, so that queries know which segments
/// to read and where they are. It is up to date by the end of construction, or throws kUnavailable;
/// through later outages it goes on from what it last knew. Thread-safe.
class Broker {
 public:
  /// `cache`, `spill` and `query_log` may be null.
  Broker(std::string address, MetadataStore& metadata, Notices notices, Transport& transport,
         WorkerPool& workers, MemoryBudget& memory, ResultCache* cache = nullptr,
         SpillSpace* spill = nullptr, const EventLog* query_log = nullptr,
         AdmissionLimits admission = {});
  ~Broker();

  /// No segment of a view is dropped while the view is held, which must not outlast the Broker.
  std::shared_ptr<const View> view();

  /// What is now known of the cluster, beside a view. It must not outlast the Broker either.
  ClusterFacts facts(std::shared_ptr<const View> view, const Caller& caller);

  const std::string& address() const { return presence_.address(); }
  const LookupFollower& lookups() const { return lookups_; }
  const Admission& admission() const { return admission_; }
  RunningQueries& running_queries() { return running_queries_; }

 private:
  friend class BrokerQuery;

  /// The Broker's notice, which holds back drops for as long as it stands.
  class Presence {
   public:
    Presence(Notices notices, std::string address);
    Presence(const Presence&) = delete;
    Presence& operator=(const Presence&) = delete;
    ~Presence() { withdraw(); }

    const std::string& address() const { return address_; }
    void withdraw() const { folder_.remove(address_); }
    void update(const BrokerNotice& notice) const { folder_.put(address_, notice); }

   private:
    NoticeFolder<BrokerNotice> folder_;
    std::string address_;
  };

  void refresh_locations();
  void run_round();
  void refresh_view();
  void stand_aside_if_left_behind();

  /// Puts a snapshot in place, and frees the one before it outside the lock.
  template <typename T>
  void publish(std::shared_ptr<const T>& place, std::shared_ptr<const T> snapshot) {
    const std::scoped_lock lock(snapshots_mutex_);
    place.swap(snapshot);
  }

  MetadataStore& metadata_;
  Notices notices_;
  Transport& transport_;
  WorkerPool& workers_;
  MemoryBudget& memory_;
  ResultCache* cache_;
  SpillSpace* spill_;
  const EventLog* query_log_;
  LookupFollower lookups_;
  Presence presence_;
  std::optional<Stopwatch> failing_;  // To read the metadata store.
  RunningQueries running_queries_;
  Admission admission_;
  Directory directory_;
  Inventory inventory_;
  SegmentLocations locations_;

  std::mutex snapshots_mutex_;
  std::shared_ptr<const Historicals> historicals_;
  std::shared_ptr<const RuleBook> rules_;

  // Locations have a duty of their own, so that they stay fresh while the metadata store is down.
  Duty locations_duty_;
  Duty view_duty_;                                    // Before the views, which wake it as they go.
  std::deque<std::weak_ptr<const View>> held_views_;  // The oldest first.
  std::shared_ptr<const View> view_;
};

}  // namespace ogham
