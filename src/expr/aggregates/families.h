#pragma once

#include <vector>

#include "expr/aggregate.h"

// The registry's entries, each defined beside its accumulator.

namespace ogham {

AggregateFunction count_aggregate();
AggregateFunction sum_aggregate();
AggregateFunction avg_aggregate();
AggregateFunction min_aggregate();
AggregateFunction max_aggregate();
AggregateFunction any_value_aggregate();
std::vector<AggregateFunction> earliest_aggregates();
std::vector<AggregateFunction> string_aggregates();
std::vector<AggregateFunction> array_aggregates();
std::vector<AggregateFunction> variance_aggregates();
std::vector<AggregateFunction> bitwise_aggregates();
std::vector<AggregateFunction> sketch_aggregates();

}  // namespace ogham
