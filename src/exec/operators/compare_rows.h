#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.h"
#include "vector/batch.h"

// The columns of the keys must be flat, or lists of flat values.

namespace ogham {

/// Negative if row `a` of `left` comes before row `b` of `right`, and 0 if they tie.
int compare_rows(const Batch& left, std::uint32_t a, const Batch& right, std::uint32_t b,
                 std::span<const SortKey> keys);

/// The rows that differ from the one before in some key, from row 0 on. NULL equals NULL.
std::vector<std::uint32_t> list_changes(const Batch& rows, std::span<const SortKey> keys);

}  // namespace ogham
