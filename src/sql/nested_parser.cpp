#include <utility>
#include <vector>

#include "sql/errors.h"
#include "sql/expression_parser.h"

// The syntax of arrays and of the JSON functions.

namespace ogham {

using ast::Node;

Node ExpressionParser::array_elements(TextPosition position) {
  tokens_.expect("[");
  std::vector<Node> elements;
  if (!tokens_.peek().is("]")) elements = expressions();
  if (!tokens_.take("]")) tokens_.fail_expected("a comma or ]");
  return compound(Node::Kind::kOperator, "array", position, std::move(elements));
}

Node ExpressionParser::json_value_arguments(TextPosition position) {
  Node value = compound(Node::Kind::kCall, "JSON_VALUE", position, expressions());
  if (tokens_.take("RETURNING")) {
    value = apply("", position, std::move(value));
    value.kind = Node::Kind::kCast;
    value.type = type_name();
  }
  const Token& next = tokens_.peek();
  if (next.is("DEFAULT") || next.is("ERROR") || next.is("NULL")) {
    refuse(next.position, "ON EMPTY and ON ERROR");
  }
  return value;
}

// KEY k VALUE v, with or without KEY, or k: v.
Node ExpressionParser::json_object_arguments(TextPosition position) {
  std::vector<Node> args;
  while (!tokens_.peek().is(")") && (args.empty() || tokens_.take(","))) {
    if (!tokens_.peek(1).is("VALUE") && !tokens_.peek(1).is(":")) tokens_.take("KEY");
    args.push_back(expression());
    if (!tokens_.take("VALUE") && !tokens_.take(":")) tokens_.fail_expected("VALUE or a colon");
    args.push_back(expression());
  }
  return compound(Node::Kind::kCall, "JSON_OBJECT", position, std::move(args));
}

}  // namespace ogham
