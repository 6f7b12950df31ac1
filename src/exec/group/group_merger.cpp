#include "exec/group/group_merger.h"

#include <algorithm>
#include <utility>

#include "exec/memory_policy.h"

namespace ogham {
namespace {

constexpr std::uint64_t kCachedGroupsMax = 300'000;

// With this many rows for each group, bringing a partition into the cache hardly counts.
constexpr std::uint64_t kWaitingRowsPerGroupMax = 4;

}  // namespace

GroupMerger::GroupMerger(const AggregateStep& step, const std::vector<KeyDomain>& domains,
                         std::uint64_t expected_groups, const QueryContext& context)
    : step_(step),
      expected_groups_(expected_groups),
      partitioner_(domains, expected_groups, context),
      space_(context, partitioner_.size()),
      partitions_(partitioner_.size()),
      has_ample_memory_(has_ample_memory(context)),
      backlog_bytes_max_(has_ample_memory_ && expected_groups > kCachedGroupsMax
                             ? free_memory_bytes(context) / 16
                             : 0),
      backlog_{.memory = Reservation(context.memory)} {
  // Without keys there is a group even if there are no rows.
  if (domains.empty()) partitions_[0].aggregator.emplace(step, domains, 0, space_);
}

void GroupMerger::add_rows(Batch rows) {
  add(explode_keys(std::move(rows), step_.keys.size()), /*is_states=*/false);
}

void GroupMerger::add_states(Batch states) {
  add(std::move(states), /*is_states=*/true);
}

void GroupMerger::add(Batch batch, bool is_states) {
  Delivery delivery = {.batch = partitioner_.divide(std::move(batch)), .is_states = is_states};
  const std::size_t count = partitions_.size();
  if (backlog_bytes_max_ == 0) {
    // Threads start far apart, so that they seldom want the same lock.
    const std::size_t start = turn_.fetch_add((count / 2) + 1);
    for (std::size_t i = 0; i < count; ++i) deliver((start + i) % count, {&delivery, 1});
    return;
  }
  const Backlog due = postpone(std::move(delivery));
  if (due.deliveries.empty()) return;
  space_.context().workers.run(count, [&](std::size_t partition, std::size_t /*worker*/) {
    deliver(partition, due.deliveries);
  });
}

GroupMerger::Backlog GroupMerger::postpone(Delivery delivery) {
  // A computed dictionary would be held too, and may be far larger than these rows.
  for (Vector& column : delivery.batch.rows.columns) {
    if (column.dictionary() && !column.dictionary()->has_distinct_entries()) {
      column = column.flatten();
    }
  }
  const std::size_t bytes = delivery.batch.rows.memory_bytes();
  Backlog due = {.memory = Reservation(space_.context().memory)};
  const std::scoped_lock lock(backlog_mutex_);
  backlog_.rows += delivery.batch.rows.rows;
  backlog_.deliveries.push_back(std::move(delivery));
  const std::size_t total = backlog_.memory.bytes() + bytes;
  const bool can_wait = backlog_.rows / kWaitingRowsPerGroupMax < expected_groups_ &&
                        total <= backlog_bytes_max_ && backlog_.memory.try_resize(total);
  if (!can_wait) std::swap(due, backlog_);
  return due;
}

void GroupMerger::deliver(std::size_t partition, std::span<const Delivery> deliveries) {
  space_.context().cancellation.check();
  std::optional<SpillingAggregator>& aggregator = partitions_[partition].aggregator;
  const std::scoped_lock lock(partitions_[partition].mutex);
  for (const Delivery& delivery : deliveries) {
    Batch rows = delivery.batch.rows_of(partition);
    if (rows.rows == 0) continue;
    if (!aggregator) {
      aggregator.emplace(step_, partitioner_.domains_of(partition),
                         expected_groups_ / partitions_.size(), space_);
    }
    if (delivery.is_states) {
      aggregator->add_states(rows);
    } else {
      aggregator->add_rows(std::move(rows));
    }
  }
}

/// Leaves out the partitions that spill.
Batches GroupMerger::finish_in_waves(AggregateForm form, std::size_t batch_rows) {
  WorkerPool& workers = space_.context().workers;
  const std::size_t wave = workers.threads() == 1 ? 1 : 4 * workers.threads();
  for (std::size_t first = 0; first < partitions_.size(); first += wave) {
    std::vector<std::vector<Batch>> finished(std::min(wave, partitions_.size() - first));
    workers.run(finished.size(), [&](std::size_t i, std::size_t /*worker*/) {
      deliver(first + i, backlog_.deliveries);
      std::optional<SpillingAggregator>& aggregator = partitions_[first + i].aggregator;
      if (!aggregator || aggregator->has_spilled()) return;
      finished[i] = read_batches(aggregator->groups(form, batch_rows));
      aggregator.reset();
    });
    for (std::vector<Batch>& batches : finished) {
      co_yield std::ranges::elements_of(batches_of(std::move(batches)));
    }
  }
  backlog_.deliveries.clear();
  backlog_.memory.resize(0);
}

Batches GroupMerger::groups(AggregateForm form) {
  const std::size_t batch_rows = form == AggregateForm::kStates ? kMergeBatchRows : kBatchRows;
  if (has_ample_memory_ && partitions_.size() > 1) {
    co_yield std::ranges::elements_of(finish_in_waves(form, batch_rows));
  }
  for (Partition& partition : partitions_) {
    if (partition.aggregator) partition.aggregator->spill_rest();
  }
  // Those in memory go first, to make room for merging the others.
  for (const bool spilled : {false, true}) {
    for (Partition& partition : partitions_) {
      if (!partition.aggregator || partition.aggregator->has_spilled() != spilled) continue;
      co_yield std::ranges::elements_of(partition.aggregator->groups(form, batch_rows));
    }
  }
}

}  // namespace ogham
