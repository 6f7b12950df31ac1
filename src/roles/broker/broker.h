#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backends/metadata/used_segments.h"
#include "protocol/transport.h"
#include "roles/broker/locations.h"
#include "roles/broker/running_queries.h"
#include "roles/broker/view.h"
#include "roles/duty.h"

namespace ogham {

/// How a query is to run, whichever language it came in.
struct QueryOptions {
  std::string id;
  Millis timeout = 5 * kMillisPerMinute;  // 0 for none.
  std::optional<std::size_t> memory_bytes;
  IndexUse index_use = IndexUse::kByCost;
};

/// Follows the metadata store and the servers' announcements, so that queries know which segments
/// to read and where they are. It is up to date by the end of construction. Thread-safe.
class Broker {
 public:
  Broker(std::string name, MetadataStore& metadata, Notices notices, Transport& transport,
         WorkerPool& workers, MemoryBudget& memory);
  ~Broker();

  /// No segment of a view is dropped while the view is held, which must not outlast the Broker.
  std::shared_ptr<const View> view();

  RunningQueries& running_queries() { return running_queries_; }

 private:
  friend class BrokerQuery;

  void run_round();
  void refresh_view();

  std::string name_;
  MetadataStore& metadata_;
  Notices notices_;
  Transport& transport_;
  WorkerPool& workers_;
  MemoryBudget& memory_;
  RunningQueries running_queries_;
  SegmentLocations locations_;
  UsedSegments used_;

  // Locations have a duty of their own, so that they stay fresh while the metadata store is down.
  Duty locations_duty_;
  Duty view_duty_;                                    // Before the views, which wake it as they go.
  std::deque<std::weak_ptr<const View>> held_views_;  // The oldest first.
  std::mutex view_mutex_;
  std::shared_ptr<const View> view_;
};

/// One query, from planning to its last row. For one thread.
class BrokerQuery final : private Dispatcher {
 public:
  /// `options` outlive the query, whose time counts from now.
  BrokerQuery(Broker& broker, const QueryOptions& options);

  const Catalog& catalog() const { return *view_; }

  /// The stream must not outlive this query.
  std::unique_ptr<BatchStream> run(Plan plan);

  /// Throws if the query has been cancelled or is out of time.
  void check() const { cancellation_.check(); }

 private:
  Dispatch dispatch(Fragment fragment) override;

  Broker& broker_;
  std::shared_ptr<const View> view_;
  Cancellation cancellation_;
  RunningQueries::Entry entry_;
  MemoryBudget memory_;
  QueryContext context_;
};

}  // namespace ogham
