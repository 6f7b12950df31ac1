#pragma once

#include <cstddef>

#include "exec/group/spilling_aggregator.h"

namespace ogham {

/// The groups of one of a step's sets of keys. For one thread at a time.
class GroupingSet {
 public:
  /// `whole` and `space` outlive this.
  GroupingSet(const AggregateStep& whole, std::size_t number, GroupSpace& space);

  /// Takes the states of groups of all the step's keys.
  void add_states(const Batch& states);
  void end_input() { aggregator_.spill_rest(); }

  /// As the step yields them. This must outlive the batches' reading.
  Batches rows();

 private:
  const AggregateStep& whole_;
  std::size_t number_;
  AggregateStep own_;
  SpillingAggregator aggregator_;
};

}  // namespace ogham
