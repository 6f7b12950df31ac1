#pragma once

#include <string_view>

#include "native/scope.h"

namespace ogham::native {

/// An expression of Druid's native language. Conditions and times come out as LONG. Throws
/// kInvalidInput, kUnsupported or kResourceLimit.
Expr bind_expression(std::string_view text, const Scope& scope);

}  // namespace ogham::native
