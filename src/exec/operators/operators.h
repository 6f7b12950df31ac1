#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

// The operators that run on batches, wherever those come from. Each runs only as its result is
// read, so those that are coroutines take their arguments by value.

namespace ogham {

Stream filter_rows(Stream input, const Expr& condition, const QueryContext& context);
Stream project_rows(Stream input, std::span<const Expr> columns, const QueryContext& context);
Batches limit_rows(Stream input, LimitStep limit);

Batches top_rows(Stream input, std::vector<SortKey> keys, std::uint64_t limit,
                 QueryContext context);

/// The rows of a step that has sets, from the states of the groups of all its keys.
Batches merge_grouping_sets(Stream states, AggregateStep step, QueryContext context);

Batches union_rows(std::vector<Stream> inputs);

}  // namespace ogham
