#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/number_text.h"
#include "base/time_text.h"
#include "expr/aggregate.h"
#include "expr/expr.h"
#include "vector/nested_text.h"

namespace ogham {
namespace {

constexpr std::size_t kArgumentsShownMax = 12;

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kInfixOperators = {{
    {functions::kAnd, " AND "},
    {functions::kOr, " OR "},
    {functions::kEqual, " = "},
    {functions::kNotEqual, " <> "},
    {functions::kLess, " < "},
    {functions::kLessOrEqual, " <= "},
    {functions::kGreater, " > "},
    {functions::kGreaterOrEqual, " >= "},
}};

std::string describe_literal(const Expr& literal) {
  if (is_null(literal.value)) return "NULL";
  if (literal.type.is_state()) return literal.type.native_name();
  if (const auto* text = std::get_if<std::string>(&literal.value)) {
    return literal.type.is_nested() ? to_json(Nested(*text), literal.type) : "'" + *text + "'";
  }
  if (const auto* number = std::get_if<double>(&literal.value)) return format_double(*number);
  const auto whole = std::get<std::int64_t>(literal.value);
  if (literal.type == kBooleanType) return whole != 0 ? "TRUE" : "FALSE";
  return literal.type == kLongType ? std::to_string(whole) : format_iso_time(whole);
}

std::string describe_all(std::span<const Expr> args, std::string_view separator,
                         std::span<const std::string> names) {
  std::vector<std::string> texts;
  for (const Expr& arg : args.first(std::min(args.size(), kArgumentsShownMax))) {
    const bool is_junction = arg.is_call(functions::kAnd) || arg.is_call(functions::kOr);
    texts.push_back(is_junction ? "(" + describe(arg, names) + ")" : describe(arg, names));
  }
  if (texts.size() < args.size())
    texts.push_back(fmt::format("{} more", args.size() - texts.size()));
  return fmt::to_string(fmt::join(texts, separator));
}

}  // namespace

std::string describe(const Expr& expr, std::span<const std::string> names) {
  if (expr.is_column()) return names[expr.column];
  if (expr.is_literal()) return describe_literal(expr);
  for (const auto& [function, symbol] : kInfixOperators) {
    if (expr.is_call(function)) return describe_all(expr.args, symbol, names);
  }
  const std::string args = describe_all(expr.args, ", ", names);
  if (expr.is_call(functions::kCast))
    return fmt::format("cast({} AS {})", args, expr.type.sql_name());
  if (expr.kind == Expr::Kind::kProbe) return fmt::format("joined({}).{}", args, expr.function);
  return fmt::format("{}({})", expr.function, args);
}

std::string describe(const AggregateCall& call, std::span<const std::string> names) {
  std::string text = fmt::format("{}({}{})", call.function, call.distinct ? "DISTINCT " : "",
                                 call.args.empty() ? "*" : describe_all(call.args, ", ", names));
  if (call.filter) text += fmt::format(" FILTER ({})", describe(*call.filter, names));
  return text;
}

}  // namespace ogham
