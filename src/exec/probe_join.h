#pragma once

#include <cstddef>
#include <optional>

#include "plan/plan.h"

// A join with a small input whose keys are distinct is a function of the other input's keys. As
// such it travels in the fragment, and a scan computes it once for each dictionary entry. A
// join with a single row is a list of constants, which can narrow the scan like any others.

namespace ogham {

constexpr std::size_t kTravellingRowsMax = 200'000;

/// Whether `join` could become probes, depending on the rows of its right input.
bool may_become_probes(const Plan& join);

/// `join` as a projection and a filter over its left input, if the rows of `right` allow it.
std::optional<Plan> as_probes(const Plan& join, const Batch& right);

}  // namespace ogham
