#pragma once

#include <string>

#include "formats/json_field.h"
#include "native/scope.h"

namespace ogham::native {

std::string virtual_column_name(const JsonField& spec);
Expr bind_virtual_column(const JsonField& spec, const Scope& scope);

}  // namespace ogham::native
