#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exec/scan/scan_expr.h"

namespace ogham {

/// A fragment's filter as ANDs and ORs over tests. Each NOT has been moved down into a test, which
/// then asks for FALSE instead of TRUE: that is all it takes to get NULLs right with plain masks.
struct Condition {
  enum class Kind : std::uint8_t { kAll, kAny, kTest };

  Kind kind = Kind::kAll;
  std::vector<Condition> children;  // Direct ones first.
  std::optional<ScanExpr> test;
  bool truth = true;
  /// Whether it only sets columns against literals, which is cheap and cannot fail.
  bool is_direct = false;
};

Condition make_condition(const Expr& filter, std::span<const Field> fields);

}  // namespace ogham
