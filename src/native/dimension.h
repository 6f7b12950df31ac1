#pragma once

#include <string>

#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

/// A column of a result, and how it is computed.
struct Output {
  std::string name;
  Expr value;
};

/// A dimension spec, or the bare name of a column.
Output bind_dimension(const JsonField& spec, const Scope& scope);

/// FALSE for a row all of whose values a filtered dimension spec takes away.
Expr has_values_left(const JsonField& spec, const Scope& scope);

/// A multi-value string with only the values that `spec` lets through: those in its `values` (or
/// not in them, unless `keeps_listed`), those that match its `pattern`, or those with its `prefix`.
Expr keep_listed(const JsonField& spec, bool keeps_listed, Expr text);
Expr keep_matching(const JsonField& spec, Expr text);
Expr keep_prefixed(const JsonField& spec, Expr text);

}  // namespace ogham::native
