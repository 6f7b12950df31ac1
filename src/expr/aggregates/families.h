#pragma once

#include "expr/aggregate.h"

// The registry's entries, each defined beside its accumulator.

namespace ogham {

AggregateFunction count_aggregate();
AggregateFunction sum_aggregate();
AggregateFunction avg_aggregate();
AggregateFunction min_aggregate();
AggregateFunction max_aggregate();
AggregateFunction any_value_aggregate();

}  // namespace ogham
