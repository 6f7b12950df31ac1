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

/// Whether two rows are equal in all of the keys, NULL being equal to NULL.
bool rows_tie(const Batch& rows, std::span<const SortKey> keys, std::uint32_t a, std::uint32_t b);

}  // namespace ogham
