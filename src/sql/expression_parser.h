#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/lexer.h"

namespace ogham {

/// Reads expressions from a stream that the parser of queries also reads.
class ExpressionParser {
 public:
  /// `depth` counts the nesting of the two together. `subquery` reads a query in brackets, and
  /// `window` what follows OVER.
  ExpressionParser(TokenStream& tokens, int& depth,
                   std::function<std::shared_ptr<const ast::Query>()> subquery,
                   std::function<std::shared_ptr<const ast::Window>()> window)
      : tokens_(tokens),
        depth_(depth),
        subquery_(std::move(subquery)),
        window_(std::move(window)) {}

  ast::Node expression();
  /// One or more, between commas.
  std::vector<ast::Node> expressions();
  /// What follows ORDER.
  std::vector<ast::OrderItem> order_items();
  Type type_name();

 private:
  using Node = ast::Node;

  // From the operators that bind least to those that bind most; in expression_parser.cpp.
  Node connective(std::string_view keyword, std::string_view function,
                  Node (ExpressionParser::*operand)());
  Node conjunction();
  Node negation();
  Node predicate();
  bool extend_predicate(Node& left);
  Node is_test(Node left, TextPosition position);
  Node in_list(Node left, TextPosition position);
  Node sum();
  Node product();
  Node signed_term();
  /// Reads its query, whose expressions count towards its depth.
  Node with_subquery(Node node);

  // In term_parser.cpp.
  Node term();
  std::optional<Node> keyword_term();
  Node name();
  Node case_expression();
  Node interval();
  Node call();
  std::optional<Node> special_arguments(std::string_view function, TextPosition position);
  Node trim_arguments(TextPosition position);
  Node ordinary_arguments(std::string_view function, TextPosition position);
  Node time_unit();
  Node period_of_time_unit();
  void call_suffixes(Node& call);

  // In nested_parser.cpp.
  Node array_elements(TextPosition position);
  Node json_value_arguments(TextPosition position);
  Node json_object_arguments(TextPosition position);

  static Node compound(Node::Kind kind, std::string_view name, TextPosition position,
                       std::vector<Node> args);
  template <typename... Nodes>
  static Node apply(std::string_view function, TextPosition position, Nodes... args) {
    std::vector<Node> list;
    (list.push_back(std::move(args)), ...);
    return compound(Node::Kind::kOperator, function, position, std::move(list));
  }
  static Node number(std::string text, TextPosition position);

  TokenStream& tokens_;
  int& depth_;
  std::function<std::shared_ptr<const ast::Query>()> subquery_;
  std::function<std::shared_ptr<const ast::Window>()> window_;
  std::int64_t parameters_ = 0;
  int deepest_ = 0;  // Of the expressions read so far in the innermost subquery.
};

}  // namespace ogham
