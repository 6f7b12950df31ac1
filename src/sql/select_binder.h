#pragma once

#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/correlation.h"
#include "sql/expression_binder.h"

namespace ogham {

/// The plan of a SELECT whose FROM clause gave `from`, with the ordering and limits of `query`. It
/// yields the outputs, and then the outer query's columns that `from` has.
Plan bind_select(BindContext& context, Relation from, const ast::Select& select,
                 const ast::Query& query, const SubqueryBinder& bind_subquery);

}  // namespace ogham
