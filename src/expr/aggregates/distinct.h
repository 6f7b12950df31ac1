#pragma once

#include <memory>

#include "expr/aggregate.h"

namespace ogham {

/// Collects each group's distinct values, exactly, and applies the call's aggregate to them at the
/// end. Its state is an array of those values.
std::unique_ptr<Accumulator> make_distinct_accumulator(const AggregateCall& call);

}  // namespace ogham
