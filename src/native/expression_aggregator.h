#pragma once

#include <functional>

#include "native/aggregator.h"

namespace ogham::native {

/// `add` puts a call among the query's aggregates, and returns its column.
Measure bind_expression_aggregator(const JsonField& spec, const Scope& scope,
                                   const std::function<Expr(AggregateCall)>& add);

}  // namespace ogham::native
