#pragma once

#include "plan/plan.h"

namespace ogham {

/// The one row of EXPLAIN PLAN for an optimised plan: PLAN, RESOURCES and ATTRIBUTES, all JSON.
Plan explain(const Plan& query);

}  // namespace ogham
