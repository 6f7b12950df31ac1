#pragma once

#include "plan/plan.h"

namespace ogham {

/// Applies Druid's skipEmptyBuckets. True drops the row of a total over no rows. False would fill
/// in empty time buckets, and throws kUnsupported, but only where there could be any, since some
/// clients set it on every query.
Plan treat_empty_buckets(Plan query, bool skip);

}  // namespace ogham
