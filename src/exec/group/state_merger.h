#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "exec/group/group_merger.h"

namespace ogham {

/// Merges the states that servers yield for an aggregate: on the caller's thread while they are
/// few, and on all threads once they are many. For one thread at a time.
class StateMerger {
 public:
  /// `step` outlives this.
  StateMerger(const AggregateStep& step, const QueryContext& context);

  /// Frees each batch as it goes.
  void add(std::vector<Batch> states);

  /// The keys and the aggregates, in their final form. Once, after all adding.
  Batches groups() { return merger_->groups(final_form(step_)); }

 private:
  void partition();

  const AggregateStep& step_;
  QueryContext context_;
  std::unique_ptr<GroupMerger> merger_;
  std::uint64_t rows_of_large_batches_ = 0;
  bool partitioned_ = false;
};

}  // namespace ogham
