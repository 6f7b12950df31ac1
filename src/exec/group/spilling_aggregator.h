#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/group/aggregator.h"
#include "exec/spill/spilled_rows.h"

namespace ogham {

/// A budget that only counts, for what is booked against the query's afterwards.
inline MemoryBudget unlimited_budget() {
  return {std::numeric_limits<std::size_t>::max(), ""};
}

/// The memory and the file that the aggregators of one operator share. Thread-safe.
class GroupSpace {
 public:
  GroupSpace(const QueryContext& context, std::size_t aggregators)
      : context_(context), aggregators_(aggregators), memory_(context.memory) {}

  const QueryContext& context() const { return context_; }
  MemoryBudget& tally() { return tally_; }

  /// Books what the aggregators hold now. Returns false if one that holds `own_bytes` should spill.
  bool book(std::size_t own_bytes);
  /// The same for one that cannot. Throws kResourceLimit.
  void book_or_fail();

  std::shared_ptr<SpillFile> file();

 private:
  QueryContext context_;
  std::size_t aggregators_;
  MemoryBudget tally_ = unlimited_budget();
  std::mutex mutex_;
  Reservation memory_;
  std::shared_ptr<SpillFile> file_;
};

/// An Aggregator whose groups go to disk, divided by their keys, whenever memory runs short. Each
/// division is merged by itself in the end. For one thread at a time.
class SpillingAggregator {
 public:
  /// `step` and `space` outlive this.
  SpillingAggregator(const AggregateStep& step, std::vector<KeyDomain> domains,
                     std::uint64_t expected_rows, GroupSpace& space, std::size_t depth = 0);

  void add_rows(Batch rows);
  void add_states(const Batch& states);

  bool has_spilled() const { return spilled_.has_value(); }
  /// Frees the memory of one that has spilled, after all adding.
  void spill_rest();

  /// Once, after all adding. This must outlive the batches' reading.
  Batches groups(AggregateForm form, std::size_t batch_rows);

 private:
  void make_room();
  void spill();

  const AggregateStep& step_;
  GroupSpace& space_;
  std::size_t depth_;
  MemoryBudget own_{std::numeric_limits<std::size_t>::max(), "", &space_.tally()};
  std::optional<Aggregator> aggregator_;
  std::size_t checked_bytes_ = 0;  // What it held when it last made room.
  std::optional<SpillBuckets> spilled_;
};

}  // namespace ogham
