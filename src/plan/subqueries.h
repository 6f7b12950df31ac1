#pragma once

#include <span>
#include <vector>

#include "base/time_zone.h"
#include "plan/plan.h"

// Subqueries in expressions become joins with groups. Those are most often small, and then travel
// with the fragment as constants or probes.

namespace ogham {

struct BoundQuery {
  /// Its outputs, and then for which values of `correlated` the row holds.
  Plan plan;
  std::vector<Expr> correlated;  // Over the outer rows.

  std::size_t outputs() const { return plan.fields.size() - correlated.size(); }
};

// Each of these adds columns to `rows`, without changing their number, and returns an expression.

/// Its one value; NULL if it has no row, and an error if it has several.
Expr join_value(Plan& rows, BoundQuery subquery);
/// TRUE if it has a row, and otherwise FALSE or NULL.
Expr join_existence(Plan& rows, BoundQuery subquery);
/// `value IN (subquery)`. Unless it is `exact` it may give NULL for FALSE, and takes half the work.
Expr join_membership(Plan& rows, Expr value, BoundQuery subquery, bool exact, const TimeZone& zone);
/// `(a, b) IN (subquery)`: TRUE, or else NULL.
Expr join_row_membership(Plan& rows, std::vector<Expr> values, const BoundQuery& subquery,
                         const TimeZone& zone);

/// `groups` is an aggregate whose keys are the columns of `keys`. Gives it the groups without rows.
Plan with_empty_groups(Plan groups, Plan keys);

/// Sorts and limits the rows of each combination of `keys` on their own. Adds a column.
Plan with_limit_for_each(Plan rows, std::span<const Expr> keys, const SortStep& sort,
                         const LimitStep& limit);

}  // namespace ogham
