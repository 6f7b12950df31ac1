#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/subqueries.h"
#include "sql/ast.h"
#include "sql/expression_binder.h"
#include "sql/scope.h"

// A subquery that reads the outer query's columns is not run for each row. Its FROM clause is
// joined with every combination of their values, and its result is joined back on them.

namespace ogham {

/// Some rows, and the names by which a query knows their columns.
struct Relation {
  Plan plan;
  Scope scope;
  std::optional<Plan> outer_rows;  // Those combinations, if they have been joined in.
};

/// The query in one of whose expressions a subquery stands.
struct OuterQuery {
  const Scope& scope;
  const ExpressionBinder& binder;
  std::function<Plan()> rows;  // What the binder's expressions read.
};

using SubqueryBinder = std::function<BoundQuery(const ast::Query&, const OuterQuery&)>;

/// Adds to `from` the columns that `select` names and only `outer` has, and returns them.
std::vector<Expr> add_outer_columns(Relation& from, const ast::Select& select,
                                    const OuterQuery& outer);

/// For a `from` whose last columns are these values of the outer query's already.
void adopt_outer_columns(Relation& from, const std::vector<Expr>& values, const OuterQuery& outer);

}  // namespace ogham
