#pragma once

#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

/// One of Druid's filters as a condition, which is TRUE if `filter` is null. Throws kInvalidInput,
/// kUnsupported or kResourceLimit.
Expr bind_filter(const JsonField& filter, const Scope& scope);

/// A selector filter, whatever type `filter` says it has.
Expr bind_selector(const JsonField& filter, const Scope& scope);

}  // namespace ogham::native
