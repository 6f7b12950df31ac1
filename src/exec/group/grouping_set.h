#pragma once

#include <cstddef>

#include "exec/group/aggregator.h"

namespace ogham {

/// The groups of one of a step's sets of keys. For one thread at a time.
class GroupingSet {
 public:
  /// `whole` outlives this.
  GroupingSet(const AggregateStep& whole, std::size_t number, MemoryBudget& memory);

  /// Takes the states of groups of all the step's keys.
  void add_states(const Batch& states);

  /// As the step yields them. This must outlive the batches' reading.
  Batches rows();

 private:
  const AggregateStep& whole_;
  std::size_t number_;
  AggregateStep own_;
  Aggregator aggregator_;
};

}  // namespace ogham
