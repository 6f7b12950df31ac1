#pragma once

#include <cstdint>
#include <optional>

#include "expr/evaluator.h"

namespace ogham {

/// An expression that reads a single column.
struct ColumnFunction {
  std::uint32_t column = 0;
  Type type;
  Evaluator evaluator;

  /// A flat vector.
  Vector apply(Vector values) const;

  /// The same, or nothing if it fails for one of the values. That is not yet the query's error:
  /// a filter or a CASE may keep every row with that value away from the expression.
  std::optional<Vector> try_apply(Vector values) const;
};

}  // namespace ogham
