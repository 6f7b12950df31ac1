#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "expr/expr.h"
#include "vector/batch.h"

namespace ogham {

/// An expression made ready to run over batches. Immutable, cheap to copy and thread-safe.
///
/// A function of a multi-value string applies to each value. A condition holds for the row if it
/// holds for any of them; any other result has several values too.
class Evaluator {
 public:
  explicit Evaluator(const Expr& expr);

  /// A vector of any shape. Only the columns that the expression reads need be filled in.
  Vector evaluate(const Batch& input) const;

  /// The rows for which this condition is TRUE.
  std::vector<std::uint32_t> select(const Batch& input) const;

 private:
  class Node;
  std::shared_ptr<const Node> root_;
  std::uint32_t copies_;  // How often the root reads the first `width_` columns again.
  std::uint32_t width_ = 0;
};

/// Whether some part of it may have several values in a row although no column does.
bool makes_multi_value(const Expr& expr);

/// The value of an expression that reads no column.
Value evaluate_constant(const Expr& expr);

}  // namespace ogham
