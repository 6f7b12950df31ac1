#pragma once

#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/expression_binder.h"

namespace ogham {

/// The plan that says what a query says, not yet optimised. Throws kInvalidInput or kUnsupported
/// with the place in the text.
Plan bind_query(BindContext& context, const ast::Query& query);

}  // namespace ogham
