#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time_zone.h"
#include "expr/expr.h"

namespace ogham {

enum class Comparison : std::uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

std::string_view function_of(Comparison comparison);
/// Empty unless `function` is one of the six.
std::optional<Comparison> find_comparison(std::string_view function);
/// Empty unless `expr` is a call of one of the six.
std::optional<Comparison> comparison_of(const Expr& expr);
/// What holds with the two sides swapped.
Comparison mirrored(Comparison comparison);
/// What holds when this does not.
Comparison negated(Comparison comparison);

/// A comparison of any two expressions, converted to one storage type. A literal goes on the right
/// and takes the other side's type wherever that is exact, so that a scan can use its indexes and
/// bounds. Throws kInvalidInput.
Expr make_comparison(Comparison comparison, Expr left, Expr right, const TimeZone& zone = {});

/// `value IN (literals)`, converted in the same way. The literals may repeat or be NULL.
Expr make_membership(Expr value, std::vector<Expr> literals, const TimeZone& zone = {});

}  // namespace ogham
