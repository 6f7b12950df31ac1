#pragma once

#include <optional>

#include "plan/fragment.h"
#include "plan/plan.h"

namespace ogham {

/// The fragment that yields the rows of `plan`, if that is a scan under filters and projections.
/// Its output is a RowsOutput without order or limit.
std::optional<Fragment> fuse_scan(const Plan& plan);

/// The same for `input` with `aggregate` above it.
std::optional<Fragment> fuse_aggregate(const Plan& input, const AggregateStep& aggregate);

}  // namespace ogham
