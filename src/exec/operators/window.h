#pragma once

#include <span>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

/// Holds all of `input`, whose columns have these types, and yields it in the order of the keys.
Stream window_rows(Stream input, std::span<const Type> types, const WindowStep& step,
                   const QueryContext& context);

}  // namespace ogham
