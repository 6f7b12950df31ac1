#pragma once

#include <cstdint>
#include <optional>

#include "expr/expr.h"

namespace ogham {

/// Whether `condition` is =, <, <=, > or >= between a column and a literal other than NULL.
bool compares_column_with_literal(const Expr& condition);

/// The values from `low` to `high`, both included; none if `low` is the greater.
struct LongRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

/// For such a comparison of integers or times: the values that make it TRUE.
std::optional<LongRange> range_passing(const Expr& condition);

}  // namespace ogham
