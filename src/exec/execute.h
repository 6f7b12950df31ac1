#pragma once

#include <memory>
#include <optional>

#include "exec/dispatcher.h"
#include "exec/query_context.h"
#include "plan/plan.h"
#include "vector/batch.h"

namespace ogham {

/// Runs a plan: its fragments through `dispatcher`, which outlives the stream, and the rest here.
/// The batches have the plan's fields, in vectors of any shape.
std::unique_ptr<BatchStream> execute(Plan plan, Dispatcher& dispatcher,
                                     const QueryContext& context);

/// For an aggregate of one datasource: runs its subqueries, and returns the fragment that is left.
/// Empty if they do not all fit into one.
std::optional<Fragment> reduce_to_fragment(Plan aggregate, Dispatcher& dispatcher,
                                           const QueryContext& context);

}  // namespace ogham
