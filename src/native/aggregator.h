#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/json_field.h"
#include "native/scope.h"
#include "plan/plan.h"

namespace ogham::native {

/// A named value of each group: a dimension, an aggregator or a post-aggregator. Its expressions
/// read the groups.
struct Measure {
  std::string name;
  Expr value;
  /// The sketch of which `value` is the estimate.
  std::optional<Expr> sketch;
  /// What it sorts by, if not by `value`.
  std::optional<Expr> rank;
  bool has_own_comparator = false;
  /// A first or last value. Only of those does an inverted topN put NULL first.
  bool is_timed = false;

  /// A variance aggregator's answers by each estimator.
  struct Variances {
    Expr of_sample;
    Expr of_population;
  };
  std::optional<Variances> variances;
};

/// Adds what an aggregator needs to `step`, whose keys are settled.
Measure bind_aggregator(const JsonField& spec, const Scope& scope, AggregateStep& step);

/// The measure of a sketch, whose value is what Druid finalises it to.
Measure measure_sketch(Expr sketch, bool round = false);

}  // namespace ogham::native
