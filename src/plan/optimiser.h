#pragma once

#include "plan/plan.h"

namespace ogham {

/// A plan with the same fields and rows that is cheaper to run. Throws kResourceLimit if its
/// expressions grow too large once each step's are written in terms of the columns that it scans.
Plan optimise(Plan plan);

}  // namespace ogham
