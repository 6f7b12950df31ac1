#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "expr/aggregate.h"

namespace ogham {

/// An aggregate that a query defines by expressions. A plain value.
struct Reduction {
  Expr start;        // A literal.
  Expr fold;         // Of the accumulator and then a row's inputs, with the type of `start`.
  Expr to_combined;  // Of the accumulator, with the type of `combine`.
  Expr combine;      // Of two partial results.
  bool folds_nulls = true;
  bool combines_nulls = true;
  bool is_null_without_rows = true;
};

/// A row whose inputs are multi-value strings is folded once for each combination of their values.
AggregateCall make_reduction(const Reduction& reduction, std::vector<Expr> inputs);

/// The function of such a call. It is not in the registry, since no query can call it by name.
constexpr std::string_view kReduce = "reduce";
std::unique_ptr<Accumulator> make_reducer(const AggregateCall& call);

}  // namespace ogham
