#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// Rows that tie keep their order. What does not fit in memory is sorted in runs on disk. Only
/// the first `rows_wanted` may be read.
Batches sort_rows(Stream input, std::vector<Type> types, std::vector<SortKey> keys,
                  std::optional<std::uint64_t> rows_wanted, QueryContext context);

}  // namespace ogham
