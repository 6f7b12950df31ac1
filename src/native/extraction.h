#pragma once

#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

/// The text that an extraction function makes of `value`; `value` itself if `function` is null.
Expr bind_extraction(const JsonField& function, Expr value, const Scope& scope);

/// `key` through the map in `spec.lookup`, or the registered lookup that `registered` names, and
/// with what `spec` says of missing keys.
Expr bind_lookup(const JsonField& spec, const JsonField& registered, Expr key, const Scope& scope);

/// Whether `text` matches a search query spec.
Expr bind_search(const JsonField& query, Expr text);

}  // namespace ogham::native
