#pragma once

#include <string_view>

#include "sql/ast.h"

namespace ogham {

/// Throws kInvalidInput for a syntax error, kUnsupported for SQL that Ogham lacks, and
/// kResourceLimit for nesting too deep to walk safely.
ast::Statement parse_statement(std::string_view text);

}  // namespace ogham
