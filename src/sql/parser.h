#pragma once

#include <string_view>

#include "sql/ast.h"
#include "sql/lexer.h"

namespace ogham {

/// Throws kInvalidInput for a syntax error, kUnsupported for SQL that Ogham lacks, and
/// kResourceLimit for nesting too deep to walk safely.
ast::Statement parse_statement(std::string_view text);

/// Whether a statement that starts so writes.
bool starts_change(const Token& token);

}  // namespace ogham
