#include <algorithm>
#include <array>
#include <utility>

#include "base/text_cursor.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "expr/time_unit.h"
#include "sql/errors.h"
#include "sql/expression_parser.h"
#include "sql/interval_literal.h"

// The operands of operators: literals, names, calls, and the calls that have a syntax of their own.

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Type>>({
    {"BIGINT", kLongType},
    {"INTEGER", kLongType},
    {"INT", kLongType},
    {"SMALLINT", kLongType},
    {"TINYINT", kLongType},
    {"LONG", kLongType},
    {"DOUBLE", kDoubleType},
    {"REAL", kDoubleType},
    {"DECIMAL", kDoubleType},
    {"NUMERIC", kDoubleType},
    {"FLOAT", kFloatType},
    {"VARCHAR", kStringType},
    {"CHAR", kStringType},
    {"STRING", kStringType},
    {"BOOLEAN", kBooleanType},
    {"TIMESTAMP", kTimestampType},
    {"DATE", kDateType},
});

Node text_literal(std::string_view text, TextPosition position) {
  return {.type = kStringType, .position = position, .value = std::string(text)};
}

// The (3) of TIMESTAMP(3) or the (10, 2) of DECIMAL(10, 2), which Druid also ignores.
void skip_precision(TokenStream& tokens) {
  if (!tokens.take("(")) return;
  while (tokens.peek().kind == Token::Kind::kNumber || tokens.peek().is(",")) tokens.next();
  tokens.expect(")");
}

}  // namespace

Node ExpressionParser::term() {
  const Token& token = tokens_.peek();
  if (token.kind == Token::Kind::kNumber) return number(tokens_.next().value(), token.position);
  if (token.kind == Token::Kind::kString)
    return text_literal(tokens_.next().value(), token.position);
  if (tokens_.take("?")) {
    return {.kind = Kind::kParameter, .position = token.position, .value = parameters_++};
  }
  if (tokens_.at_subquery()) {
    return with_subquery({.kind = Kind::kSubquery, .position = token.position});
  }
  if (tokens_.take("(")) {
    std::vector<Node> values = expressions();
    tokens_.expect(")");
    if (values.size() == 1) return std::move(values.front());
    return compound(Kind::kRow, "", token.position, std::move(values));
  }
  if (std::optional<Node> node = keyword_term()) return *std::move(node);
  const bool is_name = token.is_name();
  if ((is_name || token.is("LEFT") || token.is("RIGHT")) && tokens_.peek(1).is("(")) return call();
  if (!is_name) tokens_.fail_expected("an expression");
  return name();
}

std::optional<Node> ExpressionParser::keyword_term() {
  const Token& token = tokens_.peek();
  const Token& following = tokens_.peek(1);
  const TextPosition position = token.position;
  if (tokens_.take("NULL")) return Node{.position = position};
  if (tokens_.take("TRUE") || tokens_.take("FALSE")) {
    const std::int64_t truth = token.is("TRUE") ? 1 : 0;
    return Node{.type = kBooleanType, .position = position, .value = truth};
  }
  if (token.is("CASE")) return case_expression();
  if (following.is("(") && tokens_.take("EXISTS")) {
    return with_subquery({.kind = Kind::kExists, .position = position});
  }
  if (tokens_.take("CURRENT_TIMESTAMP") || tokens_.take("LOCALTIMESTAMP") ||
      tokens_.take("CURRENT_DATE")) {
    skip_precision(tokens_);
    const Type type = token.is("CURRENT_DATE") ? kDateType : kTimestampType;
    return Node{.kind = Kind::kNow, .type = type, .position = position};
  }
  if (token.is("ARRAY") && following.is("(")) refuse(position, "ARRAY(...); write ARRAY[...]");
  if (following.is("[") && tokens_.take("ARRAY")) return array_elements(position);

  const bool before_text = following.kind == Token::Kind::kString;
  if (token.is("INTERVAL") && (before_text || following.kind == Token::Kind::kNumber))
    return interval();
  if (before_text && (tokens_.take("TIMESTAMP") || tokens_.take("DATE"))) {
    return Node{.kind = Kind::kTimeLiteral,
                .type = token.is("DATE") ? kDateType : kTimestampType,
                .position = position,
                .value = tokens_.next().value()};
  }
  return std::nullopt;
}

// column, table.column or druid.table.column, where the last may be a star.
Node ExpressionParser::name() {
  Node node = {.kind = Kind::kName, .position = tokens_.peek().position};
  node.name = tokens_.next().value();
  while (node.kind == Kind::kName && (node.qualifier.empty() || node.qualifier == "druid") &&
         tokens_.take(".")) {
    node.qualifier = std::exchange(node.name, "");
    if (tokens_.take("*")) {
      node.kind = Kind::kStar;
    } else {
      const bool is_word = tokens_.peek().kind == Token::Kind::kWord;
      node.name = is_word ? tokens_.next().value() : tokens_.expect_name("a column's name");
    }
  }
  return node;
}

Node ExpressionParser::case_expression() {
  const TextPosition position = tokens_.next().position;
  const bool simple = !tokens_.peek().is("WHEN");
  std::vector<Node> args;
  if (simple) args.push_back(expression());
  tokens_.expect("WHEN");
  do {
    args.push_back(expression());
    tokens_.expect("THEN");
    args.push_back(expression());
  } while (tokens_.take("WHEN"));
  const bool has_else = tokens_.take("ELSE");
  args.push_back(has_else ? expression() : Node{.position = position});
  if (!tokens_.take("END")) tokens_.fail_expected(has_else ? "END" : "WHEN, ELSE or END");
  return compound(simple ? Kind::kSimpleCase : Kind::kOperator, functions::kCase, position,
                  std::move(args));
}

Node ExpressionParser::interval() {
  const TextPosition position = tokens_.next().position;
  const std::string text = tokens_.next().value();
  const auto unit = [this] {
    std::string word = tokens_.expect_name("a unit such as DAY");
    skip_precision(tokens_);
    return word;
  };
  const std::string first = unit();
  const std::string last = tokens_.take("TO") ? unit() : first;
  const IntervalLiteral length =
      located(position, [&] { return parse_interval_literal(text, first, last); });
  return {.kind = Kind::kInterval,
          .position = position,
          .name = std::string(length.period),
          .value = length.count};
}

Node ExpressionParser::call() {
  const TextPosition position = tokens_.peek().position;
  const std::string function = ascii_upper(tokens_.next().value());
  if (tokens_.peek(1).is("SELECT")) {
    // The brackets of the call serve the subquery too.
    Node query = with_subquery({.kind = Kind::kSubquery, .position = position});
    Node node = apply(function, position, std::move(query));
    node.kind = Kind::kCall;
    call_suffixes(node);
    return node;
  }
  tokens_.expect("(");
  std::optional<Node> special = special_arguments(function, position);
  Node node = special ? *std::move(special) : ordinary_arguments(function, position);
  if (!tokens_.take(")")) tokens_.fail_expected(node.kind == Kind::kCall ? "a comma or )" : ")");
  call_suffixes(node);
  return node;
}

void ExpressionParser::call_suffixes(Node& call) {
  if (tokens_.peek(1).is("(") && tokens_.take("FILTER")) {
    tokens_.next();
    tokens_.expect("WHERE");
    call.filter = std::make_shared<const Node>(expression());
    tokens_.expect(")");
  }
  if (tokens_.peek(1).is("NULLS") && tokens_.peek(2).is("OVER")) {
    if (tokens_.peek().is("IGNORE")) refuse(tokens_.peek().position, "IGNORE NULLS");
    tokens_.expect("RESPECT");
    tokens_.next();
  }
  if (tokens_.take("OVER")) call.window = window_();
  ast::for_each_part(
      call, [&call](const Node& part) { call.depth = std::max(call.depth, part.depth + 1); });
}

std::optional<Node> ExpressionParser::special_arguments(std::string_view function,
                                                        TextPosition position) {
  if (function == "CAST") {
    Node cast = apply("", position, expression());
    tokens_.expect("AS");
    cast.kind = Kind::kCast;
    cast.type = type_name();
    return cast;
  }
  if (function == "EXTRACT") {
    Node unit = time_unit();
    tokens_.expect("FROM");
    return apply("time_extract", position, expression(), std::move(unit));
  }
  if (function == "POSITION") {
    Node part = sum();
    tokens_.expect("IN");
    Node text = sum();
    if (!tokens_.take("FROM")) return apply("position", position, std::move(text), std::move(part));
    return apply("position", position, std::move(text), std::move(part), sum());
  }
  if (function == "TIMESTAMPADD" || function == "TIMESTAMPDIFF") {
    Node unit = function == "TIMESTAMPADD" ? period_of_time_unit() : time_unit();
    tokens_.expect(",");
    Node first = expression();
    tokens_.expect(",");
    Node second = expression();
    return function == "TIMESTAMPADD"
               ? apply("time_shift", position, std::move(second), std::move(unit), std::move(first))
               : apply("time_difference", position, std::move(unit), std::move(first),
                       std::move(second));
  }
  if (function == "JSON_VALUE") return json_value_arguments(position);
  if (function == "JSON_OBJECT") return json_object_arguments(position);
  if (function == "TRIM") return trim_arguments(position);
  return std::nullopt;
}

Node ExpressionParser::trim_arguments(TextPosition position) {
  const auto take_side = [this](std::string_view side) {
    return !tokens_.peek(1).is(")") && tokens_.take(side);
  };
  std::string_view function = "btrim";
  if (!take_side("BOTH"))
    function = take_side("LEADING") ? "ltrim" : take_side("TRAILING") ? "rtrim" : function;
  if (tokens_.take("FROM")) return apply(function, position, expression());
  Node first = expression();
  if (!tokens_.take("FROM")) return apply(function, position, std::move(first));
  return apply(function, position, expression(), std::move(first));
}

Node ExpressionParser::ordinary_arguments(std::string_view function, TextPosition position) {
  const bool distinct = tokens_.take("DISTINCT");
  if (!distinct) tokens_.take("ALL");
  const bool counts_rows = function == "COUNT" && !distinct && tokens_.take("*");
  std::vector<Node> args;
  if (!counts_rows && !tokens_.peek().is(")")) args = expressions();

  if (args.size() == 1 && (function == "FLOOR" || function == "CEIL") && tokens_.take("TO")) {
    return apply(function == "FLOOR" ? functions::kTimeFloor : "time_ceil", position,
                 std::move(args[0]), period_of_time_unit());
  }
  if (args.size() == 1 && function == "SUBSTRING" && tokens_.take("FROM")) {
    args.push_back(expression());
    if (tokens_.take("FOR")) args.push_back(expression());
  }
  Node node = compound(Kind::kCall, function, position, std::move(args));
  node.distinct = distinct;
  return node;
}

Node ExpressionParser::time_unit() {
  const Token& token = tokens_.peek();
  if (token.kind != Token::Kind::kWord)
    tokens_.fail_expected("a unit such as HOUR, without quotes");
  return text_literal(ascii_upper(tokens_.next().text), token.position);
}

Node ExpressionParser::period_of_time_unit() {
  const Node unit = time_unit();
  const auto period = [&unit] { return period_of_unit(std::get<std::string>(unit.value)); };
  return text_literal(located(unit.position, period), unit.position);
}

Type ExpressionParser::type_name() {
  const auto* found = std::ranges::find_if(
      kTypeNames, [this](const auto& entry) { return tokens_.peek().is(entry.first); });
  if (found == kTypeNames.end()) {
    tokens_.fail_expected("a type (BIGINT, FLOAT, DOUBLE, VARCHAR, BOOLEAN, TIMESTAMP or DATE)");
  }
  tokens_.next();
  tokens_.take("PRECISION");
  skip_precision(tokens_);
  Type type = found->second;
  while (tokens_.take("ARRAY")) type = checked_array_type(type);
  return type;
}

}  // namespace ogham
