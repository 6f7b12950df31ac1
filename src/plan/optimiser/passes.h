#pragma once

#include <cstdint>
#include <functional>

#include "plan/plan.h"

namespace ogham {

/// Throws kResourceLimit if joining the steps' expressions together would make one too large or
/// too deep. Those of a few nested subqueries can double at each level.
void check_expression_growth(const Plan& plan);

/// The same value by a cheaper route, in the forms that a scan can use: constants folded, ANDs and
/// ORs flat, literals on the right, equalities gathered into IN, time buckets as ranges.
Expr simplify(Expr expr);

/// Reorders inner joins so that each has a key where that is possible. For plans whose conditions
/// have not been moved yet.
Plan avoid_cross_joins(Plan plan);

/// Moves each condition as near to the scans as is right, and finds the keys of joins.
Plan push_down_filters(Plan plan);

/// Groups by the values of a multi-value key in place of the elements of an UNNEST, where that is
/// the same. Such an aggregate runs where the segments are. Conditions must have been pushed down.
Plan group_instead_of_unnesting(Plan plan);

/// Puts the input of each join that looks smaller on the right, where it is held in memory.
Plan order_join_inputs(Plan plan);

/// Drops the columns and aggregates that nothing reads.
Plan prune_columns(Plan plan);

/// Visits the expressions of the top step. Not for a join, whose expressions read different inputs.
void for_each_expression(Plan::Step& step, const std::function<void(Expr&)>& visit);

/// Changes each column's number in place.
void renumber(Expr& expr, const std::function<std::uint32_t(std::uint32_t)>& number_of);

}  // namespace ogham
