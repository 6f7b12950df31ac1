#pragma once

#include <span>

#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/expression_binder.h"
#include "sql/scope.h"

namespace ogham {

/// Some rows, and the names by which a query knows their columns.
struct Relation {
  Plan plan;
  Scope scope;
};

/// The plan of a SELECT whose FROM clause gave `from`, with the ordering and limits of `query`.
Plan bind_select(BindContext& context, Relation from, const ast::Select& select,
                 const ast::Query& query);

}  // namespace ogham
