#include "exec/scan/condition.h"

#include <algorithm>
#include <utility>

#include "plan/literal_range.h"

namespace ogham {
namespace {

// Up to this many numbers are compared in their packed form one after another.
constexpr std::size_t kComparedListMax = 8;

Condition convert(const Expr& expr, bool truth, std::span<const Field> fields);

Condition join(Condition::Kind kind, std::span<const Expr> args, bool truth,
               std::span<const Field> fields) {
  Condition joined = {.kind = kind};
  for (const Expr& arg : args) {
    Condition child = convert(arg, truth, fields);
    if (child.kind == kind) {
      for (Condition& grandchild : child.children) joined.children.push_back(std::move(grandchild));
    } else {
      joined.children.push_back(std::move(child));
    }
  }
  joined.is_direct = std::ranges::stable_partition(joined.children, &Condition::is_direct).empty();
  return joined;
}

std::vector<Expr> as_equalities(const Expr& in) {
  std::vector<Expr> equalities;
  for (const Expr& item : std::span(in.args).subspan(1)) {
    equalities.push_back(make_call(functions::kEqual, kBooleanType, {in.args[0], item}));
  }
  return equalities;
}

Condition convert(const Expr& expr, bool truth, std::span<const Field> fields) {
  const Condition::Kind all = truth ? Condition::Kind::kAll : Condition::Kind::kAny;
  const Condition::Kind any = truth ? Condition::Kind::kAny : Condition::Kind::kAll;
  if (expr.is_call(functions::kAnd)) return join(all, expr.args, truth, fields);
  if (expr.is_call(functions::kOr)) return join(any, expr.args, truth, fields);
  if (expr.is_call(functions::kNot)) return convert(expr.args[0], !truth, fields);
  if (expr.is_call(functions::kIsTrue) && truth) return convert(expr.args[0], true, fields);
  if (expr.is_call(functions::kNotEqual)) {
    return convert(make_call(functions::kEqual, kBooleanType, expr.args), !truth, fields);
  }

  const bool is_in = expr.is_call(functions::kIn) && expr.args[0].is_column();
  // An empty list is left as it is, since it must still give NULL for NULL.
  if (is_in && expr.args[0].type.storage() == Storage::kLong && expr.args.size() > 1 &&
      expr.args.size() <= kComparedListMax + 1) {
    return join(any, as_equalities(expr), truth, fields);
  }
  const bool is_null_test = expr.is_call(functions::kIsNull) && expr.args[0].is_column();
  return {.kind = Condition::Kind::kTest,
          .test = ScanExpr(expr, fields),
          .truth = truth,
          .is_direct = is_in || is_null_test || compares_column_with_literal(expr)};
}

}  // namespace

Condition make_condition(const Expr& filter, std::span<const Field> fields) {
  return convert(filter, true, fields);
}

}  // namespace ogham
