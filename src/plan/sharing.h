#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace ogham {

/// For a plan that is to be used twice. Two runs of it might round differently or break ties
/// otherwise, so the steps that could are put under SharedSteps. `origin` is the same for all its
/// copies, and for no other plan of the query.
void share_uncertain_steps(Plan& plan, std::uint32_t origin);

}  // namespace ogham
