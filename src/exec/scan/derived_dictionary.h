#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "expr/evaluator.h"
#include "vector/dictionary.h"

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

/// The dictionary whose entries are `function` of those of `source`, under the same ids. If the
/// entries are few for the rows expected they are computed now, and otherwise as they are decoded.
std::shared_ptr<const Dictionary> derive_dictionary(std::shared_ptr<const Dictionary> source,
                                                    const ColumnFunction& function,
                                                    std::uint64_t expected_rows);

}  // namespace ogham
