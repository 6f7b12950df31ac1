#pragma once

#include <functional>
#include <string_view>

#include "expr/expr.h"

namespace ogham::native {

/// What the names in an expression, a filter or a dimension stand for.
struct Scope {
  /// A column that does not exist is a NULL literal. May be asked for a name many times.
  std::function<Expr(std::string_view name)> column;
  /// A registered lookup applied to a key; NULL for a key that it lacks. If this is unset, lookups
  /// are refused.
  std::function<Expr(std::string_view lookup, Expr key)> look_up;
};

}  // namespace ogham::native
