#pragma once

#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// Rows that tie keep their order. What does not fit in memory is sorted in runs on disk.
Batches sort_rows(Stream input, std::vector<Type> types, std::vector<SortKey> keys,
                  QueryContext context);

}  // namespace ogham
