#pragma once

#include "exec/query_context.h"
#include "exec/stream.h"
#include "expr/expr.h"

namespace ogham {

/// See UnnestStep.
Batches unnest_rows(Stream input, Expr array, QueryContext context);

}  // namespace ogham
