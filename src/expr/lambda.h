#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "expr/expr.h"

namespace ogham {

namespace functions {
constexpr std::string_view kMap = "map";
constexpr std::string_view kFilter = "filter";
constexpr std::string_view kFold = "fold";
constexpr std::string_view kAny = "any";
constexpr std::string_view kAll = "all";
}  // namespace functions

/// An expression that is computed for each combination of the elements of some arrays.
struct Lambda {
  /// Its columns are an element of each array, then a fold's accumulator, then `captured`. It is a
  /// condition for filter, any and all, and has the type of `start` for a fold.
  Expr body;
  std::vector<Expr> arrays;
  std::optional<Expr> start;   // Of a fold.
  std::vector<Expr> captured;  // What else it reads of the row.
};

/// A call of one of those five functions. The body travels as a constant, so that nothing which
/// rewrites expressions mistakes its columns for the row's.
Expr make_application(std::string_view function, Lambda lambda);

}  // namespace ogham
