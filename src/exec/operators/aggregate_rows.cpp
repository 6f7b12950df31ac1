#include "exec/operators/aggregate_rows.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "exec/group/state_merger.h"
#include "exec/memory_policy.h"
#include "exec/operators/operators.h"
#include "exec/pipeline.h"

namespace ogham {
namespace {

/// One that makes text or an array may list its values as they come.
bool needs_rows_in_order(const AggregateCall& call) {
  return call.type.storage() == Storage::kString && call.function != "min" &&
         call.function != "max";
}

/// Groups the rows that one worker is given, and passes the groups on whenever they are many.
class Grouper {
 public:
  Grouper(const AggregateStep& step, const QueryContext& context)
      : step_(step), context_(context), memory_(context.memory) {}

  bool is_empty() const { return !aggregator_; }

  Batches add(Batch rows) {
    if (!aggregator_) aggregator_.emplace(step_, open_domains(step_), 0, tally_);
    aggregator_->add_rows(std::move(rows));
    const bool has_room = hold_or_spill(memory_, tally_.used_bytes(), context_);
    if (!has_room || aggregator_->table().capacity() >= kHashedGroupsMax) {
      co_yield std::ranges::elements_of(flush(AggregateForm::kStates, kMergeBatchRows));
    }
  }

  Batches flush(AggregateForm form, std::size_t batch_rows) {
    if (aggregator_) co_yield std::ranges::elements_of(aggregator_->groups(form, batch_rows));
    aggregator_.reset();
    memory_.resize(0);
  }

 private:
  const AggregateStep& step_;
  const QueryContext& context_;
  MemoryBudget tally_ = unlimited_budget();
  Reservation memory_;
  std::optional<Aggregator> aggregator_;
};

Batches on_one_thread(Stream inputs, const AggregateStep& step, const QueryContext& context) {
  GroupSpace space(context, 1);
  SpillingAggregator aggregator(step, open_domains(step), 0, space);
  while (std::optional<Batch> rows = inputs->next()) aggregator.add_rows(std::move(*rows));
  co_yield std::ranges::elements_of(aggregator.groups(final_form(step), kBatchRows));
}

/// Returns whether there were any.
bool merge_all(BatchStream& states, StateMerger& merger, std::size_t threads) {
  for (bool has_merged = false;; has_merged = true) {
    std::vector<Batch> some;
    while (some.size() < 2 * threads) {
      std::optional<Batch> batch = states.next();
      if (!batch) break;
      some.push_back(std::move(*batch));
    }
    if (some.empty()) return has_merged;
    merger.add(std::move(some));
  }
}

Batches on_all_threads(Stream inputs, const AggregateStep& step, const QueryContext& context) {
  const std::size_t threads = context.workers.threads();
  std::deque<Grouper> groupers;
  while (groupers.size() < threads) groupers.emplace_back(step, context);
  // A stage may be left half done for the reader to finish, so it must not yield from its grouper.
  const auto group = [&](Batch rows, std::size_t worker) {
    return batches_of(read_batches(groupers[worker].add(std::move(rows))));
  };
  StateMerger merger(step, context);
  const bool has_merged =
      merge_all(*with_stage(std::move(inputs), {.apply = group}, context), merger, threads);
  if (!has_merged && std::ranges::count(groupers, false, &Grouper::is_empty) == 1) {
    Grouper& only = *std::ranges::find(groupers, false, &Grouper::is_empty);
    co_yield std::ranges::elements_of(only.flush(final_form(step), kBatchRows));
    co_return;
  }
  for (Grouper& grouper : groupers) {
    merger.add(read_batches(grouper.flush(AggregateForm::kStates, kMergeBatchRows)));
  }
  co_yield std::ranges::elements_of(merger.groups());
}

}  // namespace

Batches aggregate_rows(Stream input, AggregateStep step, QueryContext context) {
  Stream inputs = project_rows(std::move(input), aggregate_inputs(step), context);
  if (context.workers.threads() > 1 && has_ample_memory(context) &&
      std::ranges::none_of(step.aggregates, needs_rows_in_order)) {
    co_yield std::ranges::elements_of(on_all_threads(std::move(inputs), step, context));
  } else {
    co_yield std::ranges::elements_of(on_one_thread(std::move(inputs), step, context));
  }
}

}  // namespace ogham
