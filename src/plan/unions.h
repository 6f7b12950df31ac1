#pragma once

#include <cstddef>
#include <vector>

#include "base/time_zone.h"
#include "plan/plan.h"

namespace ogham {

/// The rows of `parts`, which have as many columns each, as the types that they have in common. The
/// first `distinct_parts` lose their repeated rows. Throws kInvalidInput.
Plan unite(std::vector<Plan> parts, std::size_t distinct_parts, const TimeZone& zone);

/// The same with columns matched by name and widened, as those of a datasource's segments are.
Plan unite_by_name(std::vector<Plan> parts);

}  // namespace ogham
