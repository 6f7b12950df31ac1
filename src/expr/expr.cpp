#include "expr/expr.h"

#include <algorithm>
#include <utility>

namespace ogham {
namespace {

void add_conjuncts(Expr condition, std::vector<Expr>& conjuncts) {
  if (condition.is_call(functions::kAnd)) {
    for (Expr& arg : condition.args) add_conjuncts(std::move(arg), conjuncts);
  } else if (!condition.is_literal() || condition.value != Value(std::int64_t{1})) {
    conjuncts.push_back(std::move(condition));
  }
}

void add_columns(const Expr& expr, std::vector<std::uint32_t>& columns) {
  if (expr.is_column()) columns.push_back(expr.column);
  for (const Expr& arg : expr.args) add_columns(arg, columns);
}

}  // namespace

Expr make_column(std::size_t index, Type type) {
  return {.kind = Expr::Kind::kColumn, .type = type, .column = static_cast<std::uint32_t>(index)};
}

Expr make_literal(Value value, Type type) {
  return {.kind = Expr::Kind::kLiteral, .type = type, .value = std::move(value)};
}

Expr make_call(std::string_view function, Type type, std::vector<Expr> args) {
  return {.kind = Expr::Kind::kCall,
          .type = type,
          .function = std::string(function),
          .args = std::move(args)};
}

Expr make_call(std::string_view function, Type type, Expr arg) {
  std::vector<Expr> args;
  args.push_back(std::move(arg));
  return make_call(function, type, std::move(args));
}

Expr make_cast(Expr expr, Type type) {
  if (expr.type == type) return expr;
  if (expr.is_literal() && is_null(expr.value)) return make_literal({}, type);
  return make_call(functions::kCast, type, std::move(expr));
}

Expr make_conjunction(std::vector<Expr> conditions) {
  if (conditions.empty()) return make_literal(std::int64_t{1}, kBooleanType);
  if (conditions.size() == 1) return std::move(conditions[0]);
  return make_call(functions::kAnd, kBooleanType, std::move(conditions));
}

std::vector<Expr> split_conjunction(Expr condition) {
  std::vector<Expr> conjuncts;
  add_conjuncts(std::move(condition), conjuncts);
  return conjuncts;
}

std::size_t count_nodes(const Expr& expr) {
  std::size_t count = 1;
  for (const Expr& arg : expr.args) count += count_nodes(arg);
  return count;
}

bool is_small(const Expr& expr) {
  constexpr std::size_t kNodesMax = 16;
  return count_nodes(expr) <= kNodesMax;
}

std::vector<std::uint32_t> columns_of(const Expr& expr) {
  std::vector<std::uint32_t> columns;
  add_columns(expr, columns);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  return columns;
}

Expr substitute(Expr expr, std::span<const Expr> columns) {
  if (expr.is_column()) return columns[expr.column];
  for (Expr& arg : expr.args) arg = substitute(std::move(arg), columns);
  return expr;
}

}  // namespace ogham
