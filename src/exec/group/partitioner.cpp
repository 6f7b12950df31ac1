#include "exec/group/partitioner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "exec/memory_policy.h"
#include "vector/kernels.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

constexpr std::uint64_t kGroupsPerPartition = 32'768;
constexpr std::uint64_t kSlotsPerGroupMax = 2;

std::size_t count_partitions(std::uint64_t expected_groups, const QueryContext& context) {
  if (expected_groups <= kUnpartitionedGroupsMax) return 1;
  // Partitions that spill do so one by one, and small ones would write small pieces.
  const std::uint64_t for_cache =
      has_ample_memory(context)
          ? std::min<std::uint64_t>(expected_groups / kGroupsPerPartition, 128)
          : 0;
  return std::bit_ceil(
      std::clamp<std::size_t>(std::max(context.workers.threads() * 4, for_cache), 16, 256));
}

/// Sets `ends`, and returns the rows in order of their partition.
std::vector<std::uint32_t> order_by_choice(std::span<const std::uint8_t> choices,
                                           std::span<std::uint32_t> ends) {
  for (const std::uint8_t choice : choices) ++ends[choice];
  std::uint32_t start = 0;
  for (std::uint32_t& end : ends) start += std::exchange(end, start);
  std::vector<std::uint32_t> rows(choices.size());
  for (std::uint32_t row = 0; row < choices.size(); ++row) rows[ends[choices[row]]++] = row;
  return rows;
}

}  // namespace

Batch Partitioned::rows_of(std::size_t partition) const {
  const std::uint32_t start = partition == 0 ? 0 : ends[partition - 1];
  if (start == ends[partition]) return {};
  return ends.size() == 1 ? rows : rows.take(Rows::range(start, ends[partition] - start));
}

Partitioner::Partitioner(std::vector<KeyDomain> domains, std::uint64_t expected_groups,
                         const QueryContext& context)
    : domains_(std::move(domains)),
      size_(domains_.empty() ? 1 : count_partitions(expected_groups, context)) {
  if (size_ == 1 || domains_.size() != 1) return;
  const KeyDomain& key = domains_[0];
  if (!key.size() || (!key.dictionary && *key.size() / kSlotsPerGroupMax > expected_groups)) return;
  const auto span = static_cast<std::uint64_t>(key.bounds->max - key.bounds->min);
  shift_ = std::bit_width(span / size_);
  size_ = (span >> *shift_) + 1;
}

std::vector<KeyDomain> Partitioner::domains_of(std::size_t partition) const {
  if (!shift_) return domains_;
  KeyDomain own = domains_[0];
  Bounds& bounds = *own.bounds;
  bounds.min += static_cast<std::int64_t>(partition << *shift_);
  bounds.max = bounds.min + std::min((std::int64_t{1} << *shift_) - 1, bounds.max - bounds.min);
  return {own};
}

Partitioned Partitioner::divide(Batch batch) const {
  for (std::size_t key = 0; key < domains_.size(); ++key) {
    if (!domains_[key].dictionary) batch.columns[key] = batch.columns[key].flatten();
  }
  std::vector<std::uint32_t> ends(size_);
  if (size_ == 1) {
    ends[0] = static_cast<std::uint32_t>(batch.rows);
  } else {
    batch = batch.take(Rows::list(order_by_choice(choose(batch), ends)));
  }
  return {.rows = std::move(batch), .ends = std::move(ends)};
}

std::vector<std::uint8_t> Partitioner::choose(const Batch& batch) const {
  std::vector<std::uint8_t> choices(batch.rows);
  if (!shift_) {
    const std::span<const Vector> keys = std::span(batch.columns).first(domains_.size());
    std::ranges::transform(hash_rows(keys, batch.rows), choices.begin(),
                           [mask = size_ - 1](std::uint64_t hash) { return hash & mask; });
    return choices;
  }
  const Vector& key = batch.columns[0];
  const auto by_range = [min = static_cast<std::uint32_t>(domains_[0].bounds->min),
                         shift = *shift_](auto value) {
    return (static_cast<std::uint32_t>(value) - min) >> shift;
  };
  if (domains_[0].dictionary) {
    std::ranges::transform(key.ids(), choices.begin(), by_range);
  } else {
    std::ranges::transform(key.values<std::int64_t>(), choices.begin(), by_range);
    for (const std::uint32_t row : list_flags(key.nulls(), 1)) choices[row] = 0;
  }
  return choices;
}

}  // namespace ogham
