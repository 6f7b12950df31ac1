#pragma once

#include <functional>

#include "sql/ast.h"
#include "sql/expression_parser.h"
#include "sql/lexer.h"

namespace ogham {

/// Reads INSERT, REPLACE, DELETE or DROP. The query of a DELETE counts the rows that it removes.
ast::Statement parse_change(TokenStream& tokens, ExpressionParser& expressions,
                            const std::function<ast::Query()>& query);

/// Reads what follows TABLE(EXTERN, up to any alias.
ast::ExternalTable parse_external_table(TokenStream& tokens, ExpressionParser& expressions);

}  // namespace ogham
