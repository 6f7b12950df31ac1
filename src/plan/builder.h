#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

// Each of these puts a step on top of its inputs, and works out the fields.

namespace ogham {

Plan with_filter(Plan input, Expr condition);
Plan with_projection(Plan input, std::vector<Expr> columns, std::vector<std::string> names);
Plan with_aggregate(Plan input, AggregateStep step);
Plan with_sort(Plan input, SortStep step);
Plan with_limit(Plan input, LimitStep step);
Plan make_join(Plan left, Plan right, JoinStep step);

}  // namespace ogham
