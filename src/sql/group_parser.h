#pragma once

#include "sql/ast.h"
#include "sql/expression_parser.h"

namespace ogham {

/// Reads what follows GROUP, and writes out any ROLLUP or CUBE as its sets.
ast::GroupBy parse_group_by(TokenStream& tokens, ExpressionParser& expressions);

}  // namespace ogham
