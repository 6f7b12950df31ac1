#pragma once

#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// Holds all of `input`, whose columns have these types, and yields it in the order of the keys.
Batches window_rows(Stream input, std::vector<Type> types, WindowStep step, QueryContext context);

}  // namespace ogham
