#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "exec/group/partitioner.h"
#include "exec/group/spilling_aggregator.h"

namespace ogham {

/// A worker's own hash table is emptied at this size, while it is still in the processor's cache.
constexpr std::size_t kHashedGroupsMax = 100'000;

/// Batches for a merger are large, because it divides each among its partitions.
constexpr std::size_t kMergeBatchRows = 32 * kBatchRows;

/// A SpillingAggregator that several threads may add to at once. Many groups are spread over
/// partitions with a lock each. If they are too many for the processor's cache, their rows wait
/// until each partition can take many in one go.
class GroupMerger {
 public:
  GroupMerger(const AggregateStep& step, const std::vector<KeyDomain>& domains,
              std::uint64_t expected_groups, const QueryContext& context);

  void add_rows(Batch rows);
  void add_states(Batch states);

  /// Once, after all adding. Frees each partition as it goes.
  Batches groups(AggregateForm form);

 private:
  struct Partition {
    std::mutex mutex;
    std::optional<SpillingAggregator> aggregator;  // Made on first use.
  };

  struct Delivery {
    Partitioned batch;
    bool is_states = false;
  };

  struct Backlog {
    std::vector<Delivery> deliveries;
    std::uint64_t rows = 0;
    Reservation memory;
  };

  void add(Batch batch, bool is_states);
  /// Returns the deliveries that can wait no longer, if any.
  Backlog postpone(Delivery delivery);
  void deliver(std::size_t partition, std::span<const Delivery> deliveries);
  Batches finish_in_waves(AggregateForm form, std::size_t batch_rows);

  const AggregateStep& step_;
  std::uint64_t expected_groups_;
  Partitioner partitioner_;
  GroupSpace space_;
  std::deque<Partition> partitions_;
  std::atomic<std::size_t> turn_ = 0;

  bool has_ample_memory_;
  std::size_t backlog_bytes_max_;  // 0 if nothing waits.
  std::mutex backlog_mutex_;
  Backlog backlog_;
};

}  // namespace ogham
