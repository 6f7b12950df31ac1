#include "exec/group/group_merger.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "vector/key_table.h"

namespace ogham {
namespace {

std::size_t count_partitions(std::uint64_t expected_groups, std::size_t threads) {
  if (expected_groups <= kUnpartitionedGroupsMax) return 1;
  return std::clamp<std::size_t>(std::bit_ceil(threads * 4), 16, 256);
}

/// The rows in order of their partition, and where each partition's rows end.
struct Scatter {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> ends;

  Scatter(std::span<const std::uint8_t> choices, std::size_t partitions)
      : rows(choices.size()), ends(partitions) {
    for (const std::uint8_t choice : choices) ++ends[choice];
    std::uint32_t start = 0;
    for (std::uint32_t& end : ends) start += std::exchange(end, start);
    for (std::uint32_t row = 0; row < choices.size(); ++row) rows[ends[choices[row]]++] = row;
  }

  Rows rows_of(std::size_t partition) const {
    const std::uint32_t start = partition == 0 ? 0 : ends[partition - 1];
    return Rows::list(rows).slice(start, ends[partition] - start);
  }
};

}  // namespace

GroupMerger::GroupMerger(const AggregateStep& step, const std::vector<KeyDomain>& domains,
                         std::uint64_t expected_groups, const QueryContext& context)
    : domains_(domains),
      space_(context, count_partitions(expected_groups, context.workers.threads())) {
  const std::size_t count = count_partitions(expected_groups, context.workers.threads());
  const auto add_partition = [&](std::vector<KeyDomain> own) {
    partitions_.emplace_back().aggregator.emplace(step, std::move(own), expected_groups / count,
                                                  space_);
  };
  if (count == 1 || domains.size() != 1 || !domains[0].dictionary) {
    for (std::size_t partition = 0; partition < count; ++partition) add_partition(domains);
    return;
  }
  const std::size_t ids = domains[0].dictionary->size();
  id_shift_ = std::bit_width(ids / count);
  const std::size_t ids_each = std::size_t{1} << *id_shift_;
  for (std::size_t first = 0; first < ids; first += ids_each) {
    KeyDomain own = domains[0];
    own.bounds = {.min = static_cast<std::int64_t>(first),
                  .max = static_cast<std::int64_t>(std::min(first + ids_each, ids)) - 1};
    add_partition({own});
  }
}

void GroupMerger::add_rows(Batch rows) {
  distribute(
      explode_keys(std::move(rows), domains_.size()),
      [](SpillingAggregator& aggregator, Batch part) { aggregator.add_rows(std::move(part)); });
}

void GroupMerger::add_states(Batch states) {
  distribute(std::move(states), [](SpillingAggregator& aggregator, const Batch& part) {
    aggregator.add_states(part);
  });
}

template <typename Add>
void GroupMerger::distribute(Batch batch, const Add& add) {
  for (std::size_t key = 0; key < domains_.size(); ++key) {
    if (!domains_[key].dictionary) batch.columns[key] = batch.columns[key].flatten();
  }
  const auto add_to = [&](Partition& partition, Batch&& part) {
    const std::scoped_lock lock(partition.mutex);
    add(*partition.aggregator, std::move(part));
  };
  if (partitions_.size() == 1) {
    add_to(partitions_[0], std::move(batch));
    return;
  }

  const Scatter scatter(choose_partitions(batch), partitions_.size());
  // Threads start far apart, so that they seldom want the same lock.
  const std::size_t start = turn_.fetch_add((partitions_.size() / 2) + 1);
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    const std::size_t partition = (start + i) % partitions_.size();
    const Rows rows = scatter.rows_of(partition);
    if (!rows.empty()) add_to(partitions_[partition], batch.take(rows));
  }
}

std::vector<std::uint8_t> GroupMerger::choose_partitions(const Batch& batch) const {
  std::vector<std::uint8_t> choices(batch.rows);
  if (id_shift_) {
    std::ranges::transform(batch.columns[0].ids(), choices.begin(),
                           [shift = *id_shift_](std::uint32_t id) { return id >> shift; });
  } else {
    const std::span<const Vector> keys = std::span(batch.columns).first(domains_.size());
    std::ranges::transform(
        hash_rows(keys, batch.rows), choices.begin(),
        [mask = partitions_.size() - 1](std::uint64_t hash) { return hash & mask; });
  }
  return choices;
}

Batches GroupMerger::groups(AggregateForm form) {
  const std::size_t batch_rows = form == AggregateForm::kStates ? kMergeBatchRows : kBatchRows;
  for (Partition& partition : partitions_) partition.aggregator->spill_rest();
  // Those in memory go first, to make room for merging the others.
  for (const bool spilled : {false, true}) {
    for (Partition& partition : partitions_) {
      if (partition.aggregator->has_spilled() != spilled) continue;
      co_yield std::ranges::elements_of(partition.aggregator->groups(form, batch_rows));
    }
  }
}

}  // namespace ogham
