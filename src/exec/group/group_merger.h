#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/group/spilling_aggregator.h"

namespace ogham {

constexpr std::uint64_t kUnpartitionedGroupsMax = 50'000;

/// Batches for a merger are large, because it divides each among its partitions.
constexpr std::size_t kMergeBatchRows = 16 * kBatchRows;

/// A SpillingAggregator that several threads may add to at once. Many groups are spread over
/// partitions with a lock each: by id range if the only key is a dictionary's, and otherwise by
/// hash.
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
    std::optional<SpillingAggregator> aggregator;
  };

  template <typename Add>
  void distribute(Batch batch, const Add& add);
  std::vector<std::uint8_t> choose_partitions(const Batch& batch) const;

  std::vector<KeyDomain> domains_;
  std::optional<int> id_shift_;  // An id shifted right by this is its partition.
  GroupSpace space_;
  std::deque<Partition> partitions_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace ogham
