#pragma once

#include "plan/plan.h"

namespace ogham {

/// A plan with the same fields and rows that is cheaper to run. Throws kResourceLimit if its
/// expressions grow too large once each step's are written in terms of the columns that it scans.
Plan optimise(Plan plan);

/// What an expression counts towards limits on size, its arguments aside: 1, or more for long text.
std::size_t own_terms(const Expr& expr);

}  // namespace ogham
