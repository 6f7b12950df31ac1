#include "exec/group/spilling_aggregator.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "exec/memory_policy.h"

namespace ogham {
namespace {

constexpr std::size_t kSpilledBatchBytes = std::size_t{4} << 20;

}  // namespace

bool GroupSpace::book(std::size_t own_bytes) {
  const std::scoped_lock lock(mutex_);
  const std::size_t total = tally_.used_bytes();
  // One that holds little would gain little, and a larger one soon has its turn.
  return hold_or_spill(memory_, total, context_) || own_bytes < total / (2 * aggregators_);
}

void GroupSpace::book_or_fail() {
  const std::scoped_lock lock(mutex_);
  memory_.resize(tally_.used_bytes());
}

std::shared_ptr<SpillFile> GroupSpace::file() {
  const std::scoped_lock lock(mutex_);
  if (!file_) file_ = std::make_shared<SpillFile>(*context_.spill);
  return file_;
}

SpillingAggregator::SpillingAggregator(const AggregateStep& step, std::vector<KeyDomain> domains,
                                       std::uint64_t expected_rows, GroupSpace& space,
                                       std::size_t depth)
    : step_(step),
      space_(space),
      depth_(depth),
      aggregator_(std::in_place, step, std::move(domains), expected_rows, own_) {
  if (space_.book(own_.used_bytes())) return;
  // There is no room for a slot for every possible key.
  aggregator_.emplace(step, open_domains(step), 0, own_);
}

void SpillingAggregator::add_rows(Batch rows) {
  aggregator_->add_rows(std::move(rows));
  make_room();
}

void SpillingAggregator::add_states(const Batch& states) {
  aggregator_->add_states(states);
  make_room();
}

void SpillingAggregator::make_room() {
  const std::size_t bytes = own_.used_bytes();
  if (std::exchange(checked_bytes_, bytes) == bytes || space_.book(bytes)) return;
  // The state of one group cannot be divided.
  const bool is_one_group =
      aggregator_->table().capacity() <= 1 && (depth_ > 0 || step_.keys.empty());
  if (is_one_group || depth_ == SpillBuckets::kDepthMax) {
    space_.book_or_fail();
  } else {
    spill();
  }
}

void SpillingAggregator::spill() {
  if (!spilled_) spilled_.emplace(space_.file(), depth_);
  const std::size_t group_bytes = 1 + (own_.used_bytes() / (1 + aggregator_->table().capacity()));
  const std::size_t batch_rows = std::max<std::size_t>(kSpilledBatchBytes / group_bytes, 1);
  const Stream states = stream_of(aggregator_->groups(AggregateForm::kStates, batch_rows));
  while (const std::optional<Batch> batch = states->next()) {
    space_.context().cancellation.check();
    spilled_->add(*batch, std::span(batch->columns).first(step_.keys.size()));
  }
  aggregator_.emplace(step_, open_domains(step_), 0, own_);
  checked_bytes_ = 0;
  std::ignore = space_.book(0);
}

void SpillingAggregator::spill_rest() {
  if (spilled_ && aggregator_->table().capacity() > 0) spill();
}

Batches SpillingAggregator::groups(AggregateForm form, std::size_t batch_rows) {
  if (!spilled_) {
    co_yield std::ranges::elements_of(aggregator_->groups(form, batch_rows));
    aggregator_.reset();
    std::ignore = space_.book(0);
    co_return;
  }
  spill_rest();
  for (std::size_t bucket = 0; bucket < SpillBuckets::kCount; ++bucket) {
    GroupSpace space(space_.context(), 1);
    SpillingAggregator merger(step_, open_domains(step_), 0, space, depth_ + 1);
    const Stream states = (*spilled_)[bucket].read(space.context().cancellation);
    while (const std::optional<Batch> batch = states->next()) merger.add_states(*batch);
    co_yield std::ranges::elements_of(merger.groups(form, batch_rows));
  }
}

}  // namespace ogham
