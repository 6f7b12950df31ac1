#pragma once

#include <cstdint>
#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

// The operators that run on batches, wherever those come from. Each takes its arguments by value,
// because it runs only as its result is read.

namespace ogham {

Batches filter_rows(Stream input, Expr condition, QueryContext context);
Batches project_rows(Stream input, std::vector<Expr> columns, QueryContext context);
Batches limit_rows(Stream input, LimitStep limit);

Batches top_rows(Stream input, std::vector<SortKey> keys, std::uint64_t limit,
                 QueryContext context);

/// As a fragment would: if the step has sets, the states of the groups of all its keys.
Batches aggregate_rows(Stream input, AggregateStep step, QueryContext context);
/// The rows of a step that has sets, from those states.
Batches merge_grouping_sets(Stream states, AggregateStep step, QueryContext context);

Batches union_rows(std::vector<Stream> inputs);

}  // namespace ogham
