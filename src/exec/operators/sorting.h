#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exec/query_context.h"
#include "plan/plan.h"
#include "vector/batch.h"

namespace ogham {

/// What sorted_order takes for each row while it runs.
constexpr std::size_t kSortBytesPerRow = 21;

/// The first `limit` row numbers in the order of `keys`, whose columns must be flat or lists of
/// flat values. Rows that tie keep their order. Many rows are sorted on all threads.
std::vector<std::uint32_t> sorted_order(const Batch& rows, std::span<const SortKey> keys,
                                        std::size_t limit, const QueryContext& context);

}  // namespace ogham
