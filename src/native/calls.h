#pragma once

#include <string_view>
#include <vector>

#include "native/scope.h"

namespace ogham::native {

/// A function or an operator of the native language, by its name in lower case, as calls of the
/// registry's functions. Throws kInvalidInput or kUnsupported.
Expr bind_call(std::string_view name, std::vector<Expr> args, const Scope& scope);

/// Throws kUnsupported where the scope has no lookups.
Expr look_up(std::string_view lookup, Expr key, const Scope& scope);

}  // namespace ogham::native
