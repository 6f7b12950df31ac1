#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "native/dimension.h"
#include "plan/plan.h"

namespace ogham::native {

struct Order {
  Expr key;
  bool descending = false;
  bool nulls_first = !descending;
};

/// How some rows become a query's. Its expressions read those rows.
struct Arrangement {
  std::vector<Output> outputs;
  std::vector<Order> order;
  LimitStep limit;
  /// The limit is for each value of the first output, and the rows come in order of that.
  bool limits_each_time = false;
};

Plan arrange(Plan rows, Arrangement arrangement);

/// Takes ascending, descending and their starts, in any case. Null is ascending.
bool read_descending(const JsonField& direction);
/// Reads a spec's `limit` and `offset`. A limit of 0 is none.
LimitStep read_limit(const JsonField& spec);

}  // namespace ogham::native
