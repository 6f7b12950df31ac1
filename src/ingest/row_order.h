#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "expr/aggregate.h"
#include "ingest/column_buffer.h"
#include "vector/batch.h"

// The steps of sorting rows key by key, and of rolling up those that are equal in all.

namespace ogham {

// Once rows are in their final order, an item's tie-break says whether its row equals the one
// before.
constexpr std::uint32_t kNewKey = 0;
constexpr std::uint32_t kSameKey = 1;

/// Rows that are equal in all keys before number `next_key`.
struct Tie {
  std::span<KeyedItem> items;
  std::size_t next_key = 0;
};

/// Adds the ties among sorted items to `ties`, and marks every other item as final.
void find_ties(std::span<KeyedItem> items, std::size_t next_key, std::vector<Tie>& ties);

/// For a tie that no key is left to break.
void mark_as_equal(std::span<KeyedItem> items);

/// Numbers the sets of equal rows.
struct RowGroups {
  std::vector<std::uint32_t> of_row;
  std::uint32_t count = 0;
};

RowGroups group_rows(std::span<const KeyedItem> sorted);

/// A metric in which every row holds the total of its group.
std::unique_ptr<ColumnBuffer> combine(const StoredColumn& metric, const ColumnBuffer& values,
                                      const RowGroups& groups);

/// The metric's aggregate, of the columns of `input`.
AggregateCall combiner_call(const StoredColumn& metric, const Batch& input);
std::vector<Vector> arguments_of(const AggregateCall& call, const Batch& input);

std::vector<std::uint32_t> consecutive_rows(std::size_t first, std::size_t count);

/// Calls `visit(first, count)` for the batches that `rows` rows make.
template <typename Visit>
void for_each_batch(std::size_t rows, const Visit& visit) {
  for (std::size_t first = 0; first < rows; first += kBatchRows)
    visit(first, std::min(kBatchRows, rows - first));
}

}  // namespace ogham
