#pragma once

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// Yields what a fragment would: if the step has sets, the states of the groups of all its keys.
Batches aggregate_rows(Stream input, AggregateStep step, QueryContext context);

}  // namespace ogham
