#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/cancellation.h"
#include "plan/plan.h"
#include "vector/batch.h"

namespace ogham {

/// The first `limit` row numbers in the order of `keys`, whose columns must be flat or lists of
/// flat values. Rows that tie keep their order.
std::vector<std::uint32_t> sorted_order(const Batch& rows, std::span<const SortKey> keys,
                                        std::size_t limit, const Cancellation& cancellation);

/// Negative if row `a` of `left` comes before row `b` of `right`, and 0 if they tie.
int compare_rows(const Batch& left, std::uint32_t a, const Batch& right, std::uint32_t b,
                 std::span<const SortKey> keys);

/// Whether two rows are equal in all of the keys, NULL being equal to NULL.
bool rows_tie(const Batch& rows, std::span<const SortKey> keys, std::uint32_t a, std::uint32_t b);

}  // namespace ogham
