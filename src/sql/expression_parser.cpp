#include "sql/expression_parser.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/limits.h"
#include "base/number_text.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

struct Operator {
  std::string_view symbol;
  std::string_view function;
};

constexpr auto kComparisons = std::to_array<Operator>({{"=", functions::kEqual},
                                                       {"<>", functions::kNotEqual},
                                                       {"!=", functions::kNotEqual},
                                                       {"<", functions::kLess},
                                                       {"<=", functions::kLessOrEqual},
                                                       {">", functions::kGreater},
                                                       {">=", functions::kGreaterOrEqual}});
constexpr auto kSums = std::to_array<Operator>({{"+", "add"}, {"-", "subtract"}});
constexpr auto kProducts =
    std::to_array<Operator>({{"*", "multiply"}, {"/", "divide"}, {"%", "mod"}, {"||", "concat"}});

const Operator* find_operator(const Token& token, std::span<const Operator> operators) {
  const auto found = std::ranges::find(operators, token.text, &Operator::symbol);
  return found == operators.end() ? nullptr : &*found;
}

}  // namespace

Node ExpressionParser::compound(Kind kind, std::string_view name, TextPosition position,
                                std::vector<Node> args) {
  Node node = {
      .kind = kind, .position = position, .name = std::string(name), .args = std::move(args)};
  // A chain such as a + b + c is read by a loop, but those who walk it later recurse.
  for (const Node& arg : node.args) node.depth = std::max(node.depth, arg.depth + 1);
  check_depth(position, node.depth);
  return node;
}

Node ExpressionParser::number(std::string text, TextPosition position) {
  Node node = {.type = kLongType, .position = position};
  if (const auto whole = parse_long(text)) {
    node.value = *whole;
  } else if (const auto fractional = parse_double(text)) {
    node.type = kDoubleType;
    node.value = *fractional;
    node.name = std::move(text);
  } else {
    fail_at(position, "The number {} is out of range.", text);
  }
  return node;
}

Node ExpressionParser::expression() {
  const Nesting nesting(depth_, tokens_.peek().position);
  Node node = connective("OR", functions::kOr, &ExpressionParser::conjunction);
  deepest_ = std::max(deepest_, node.depth);
  return node;
}

Node ExpressionParser::with_subquery(Node node) {
  const int deepest_outside = std::exchange(deepest_, 0);
  node.query = subquery_();
  node.depth = std::max(node.depth, std::exchange(deepest_, deepest_outside) + 1);
  check_depth(node.position, node.depth);
  return node;
}

std::vector<Node> ExpressionParser::expressions() {
  std::vector<Node> list;
  do {
    list.push_back(expression());
  } while (tokens_.take(","));
  return list;
}

std::vector<ast::OrderItem> ExpressionParser::order_items() {
  tokens_.expect("BY");
  std::vector<ast::OrderItem> items;
  do {
    ast::OrderItem& item = items.emplace_back(expression());
    item.descending = tokens_.take("DESC");
    if (!item.descending) tokens_.take("ASC");
    if (tokens_.take("NULLS")) {
      item.nulls_first = tokens_.take("FIRST");
      if (!*item.nulls_first && !tokens_.take("LAST")) tokens_.fail_expected("FIRST or LAST");
    }
  } while (tokens_.take(","));
  return items;
}

Node ExpressionParser::connective(std::string_view keyword, std::string_view function,
                                  Node (ExpressionParser::*operand)()) {
  Node first = (this->*operand)();
  if (!tokens_.peek().is(keyword)) return first;
  const TextPosition position = tokens_.peek().position;
  std::vector<Node> operands;
  operands.push_back(std::move(first));
  while (tokens_.take(keyword)) operands.push_back((this->*operand)());
  return compound(Kind::kOperator, function, position, std::move(operands));
}

Node ExpressionParser::conjunction() {
  return connective("AND", functions::kAnd, &ExpressionParser::negation);
}

Node ExpressionParser::negation() {
  const TextPosition position = tokens_.peek().position;
  if (!tokens_.take("NOT")) return predicate();
  const Nesting nesting(depth_, position);
  return apply(functions::kNot, position, negation());
}

Node ExpressionParser::predicate() {
  Node left = sum();
  while (extend_predicate(left)) {
  }
  return left;
}

// Makes `left` the operand of the comparison or test that follows it, if one does.
bool ExpressionParser::extend_predicate(Node& left) {
  const TextPosition position = tokens_.peek().position;
  if (const Operator* comparison = find_operator(tokens_.peek(), kComparisons)) {
    tokens_.next();
    left = apply(comparison->function, position, std::move(left), sum());
    return true;
  }
  if (tokens_.take("IS")) {
    left = is_test(std::move(left), position);
    return true;
  }
  const bool negated = tokens_.take("NOT");
  if (tokens_.take("IN")) {
    left = in_list(std::move(left), position);
  } else if (tokens_.take("BETWEEN")) {
    Node low = sum();
    tokens_.expect("AND");
    left = apply("", position, std::move(left), std::move(low), sum());
    left.kind = Kind::kBetween;
  } else if (tokens_.take("LIKE")) {
    Node pattern = sum();
    left = tokens_.take("ESCAPE")
               ? apply(functions::kLike, position, std::move(left), std::move(pattern), sum())
               : apply(functions::kLike, position, std::move(left), std::move(pattern));
  } else {
    if (negated) tokens_.fail_expected("IN, BETWEEN or LIKE");
    return false;
  }
  if (negated) left = apply(functions::kNot, position, std::move(left));
  return true;
}

Node ExpressionParser::is_test(Node left, TextPosition position) {
  bool negated = tokens_.take("NOT");
  Node test;
  if (tokens_.take("NULL") || tokens_.take("UNKNOWN")) {
    test = apply(functions::kIsNull, position, std::move(left));
  } else if (tokens_.take("TRUE")) {
    test = apply(functions::kIsTrue, position, std::move(left));
  } else if (tokens_.take("FALSE")) {
    test = apply(functions::kIsTrue, position, apply(functions::kNot, position, std::move(left)));
  } else if (tokens_.take("DISTINCT")) {
    tokens_.expect("FROM");
    test = apply("", position, std::move(left), sum());
    test.kind = Kind::kNotDistinct;
    negated = !negated;
  } else {
    tokens_.fail_expected("NULL, TRUE, FALSE or DISTINCT FROM");
  }
  return negated ? apply(functions::kNot, position, std::move(test)) : std::move(test);
}

Node ExpressionParser::in_list(Node left, TextPosition position) {
  if (tokens_.at_subquery()) {
    Node search = apply("", position, std::move(left));
    search.kind = Kind::kInSubquery;
    return with_subquery(std::move(search));
  }
  tokens_.expect("(");
  std::vector<Node> args;
  args.push_back(std::move(left));
  do {
    if (args.size() > limits().in_list_items) {
      throw_at(position, ErrorKind::kResourceLimit,
               "IN has more than {} items (limits.in_list_items).",
               fmt::make_format_args(limits().in_list_items));
    }
    args.push_back(expression());
  } while (tokens_.take(","));
  if (!tokens_.take(")")) tokens_.fail_expected("a comma or )");
  return compound(Kind::kIn, "", position, std::move(args));
}

Node ExpressionParser::sum() {
  Node left = product();
  while (const Operator* found = find_operator(tokens_.peek(), kSums)) {
    const TextPosition position = tokens_.next().position;
    left = apply(found->function, position, std::move(left), product());
  }
  return left;
}

Node ExpressionParser::product() {
  Node left = signed_term();
  while (const Operator* found = find_operator(tokens_.peek(), kProducts)) {
    const TextPosition position = tokens_.next().position;
    left = apply(found->function, position, std::move(left), signed_term());
  }
  return left;
}

Node ExpressionParser::signed_term() {
  const Token& sign = tokens_.peek();
  if (!tokens_.take("-") && !tokens_.take("+")) return term();
  // With its sign, since the smallest BIGINT has no positive twin.
  if (sign.is("-") && tokens_.peek().kind == Token::Kind::kNumber) {
    return number('-' + tokens_.next().value(), sign.position);
  }
  const Nesting nesting(depth_, sign.position);
  return sign.is("-") ? apply("negate", sign.position, signed_term()) : signed_term();
}

}  // namespace ogham
