#include "exec/group/state_merger.h"

#include <utility>

namespace ogham {

StateMerger::StateMerger(const AggregateStep& step, const QueryContext& context)
    : step_(step),
      context_(context),
      merger_(std::make_unique<GroupMerger>(step, open_domains(step), 0, context)) {}

void StateMerger::add(std::vector<Batch> states) {
  for (const Batch& batch : states) {
    // Small batches gain nothing from being divided, however many there are.
    if (batch.rows >= kBatchRows) rows_of_large_batches_ += batch.rows;
  }
  if (!partitioned_ && rows_of_large_batches_ > kUnpartitionedGroupsMax) partition();

  const auto add_one = [&](std::size_t index, std::size_t /*worker*/) {
    context_.cancellation.check();
    if (states[index].rows > 0) merger_->add_states(std::move(states[index]));
  };
  if (partitioned_) {
    context_.workers.run(states.size(), add_one);
  } else {
    for (std::size_t index = 0; index < states.size(); ++index) add_one(index, 0);
  }
}

void StateMerger::partition() {
  const std::unique_ptr<GroupMerger> earlier = std::exchange(
      merger_,
      std::make_unique<GroupMerger>(step_, open_domains(step_), rows_of_large_batches_, context_));
  const Stream states = stream_of(earlier->groups(AggregateForm::kStates));
  while (std::optional<Batch> batch = states->next()) merger_->add_states(std::move(*batch));
  partitioned_ = true;
}

}  // namespace ogham
