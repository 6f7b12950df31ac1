#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"

// Each of these puts a step on top of its inputs, and works out the fields.

namespace ogham {

Plan make_values(std::vector<Field> fields, const std::vector<std::vector<Value>>& rows);
Plan with_filter(Plan input, Expr condition);
Plan with_projection(Plan input, std::vector<Expr> columns, std::vector<std::string> names);
Plan with_aggregate(Plan input, AggregateStep step);
Plan with_sort(Plan input, SortStep step);
Plan with_limit(Plan input, LimitStep step);
Plan make_join(Plan left, Plan right, JoinStep step);
/// The inputs have the same types. The first gives the names.
Plan make_union(std::vector<Plan> inputs);
Plan with_window(Plan input, WindowStep step);
/// `name` is that of the new column.
Plan with_unnest(Plan input, Expr array, std::string name);

/// The first `count` of its columns, as expressions over it.
std::vector<Expr> first_columns(const Plan& plan, std::size_t count);
std::vector<std::string> names_of(std::span<const Field> fields);

}  // namespace ogham
