#pragma once

#include <functional>
#include <string_view>

#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

/// An expression of Druid's native language. Conditions and times come out as LONG. Throws
/// kInvalidInput, kUnsupported or kResourceLimit.
Expr bind_expression(std::string_view text, const Scope& scope);
/// The same from a field, which errors name.
Expr bind_expression(const JsonField& text, const Scope& scope);

/// The step of a fold, which `bind` makes for an accumulator of some type. One that starts from 0
/// may add doubles, so `start` is widened until it has the step's type.
Expr bind_accumulation(Expr& start, const std::function<Expr(Type accumulator)>& bind);

}  // namespace ogham::native
