#include <algorithm>
#include <iterator>
#include <utility>

#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "plan/optimiser/passes.h"

// A string may have several values, so x = 'a' AND x = 'b' can hold, and NOT (x < 'a') differs
// from x >= 'a'. No rule here assumes otherwise.

namespace ogham {
namespace {

using enum Comparison;

bool is_constant(const Expr& expr, bool truth) {
  return expr.is_literal() && expr.value == Value(std::int64_t{truth ? 1 : 0});
}

bool reads_strings(const Expr& expr) {
  if (expr.is_call(functions::kArrayToMv)) return true;
  return expr.is_column() ? expr.type == kStringType
                          : std::ranges::any_of(expr.args, reads_strings);
}

bool is_membership(const Expr& expr) {
  if (expr.is_call(functions::kIn)) return true;
  return expr.is_call(functions::kEqual) && expr.args[1].is_literal() &&
         expr.args[1].type == expr.args[0].type && !is_null(expr.args[1].value);
}

// Gathers the alternatives that test one value against literals.
std::vector<Expr> gather_memberships(std::vector<Expr> alternatives) {
  constexpr std::size_t kValuesTracked = 16;  // Keeps the search linear.
  std::vector<Expr> gathered;
  std::vector<std::size_t> memberships;
  for (Expr& alternative : alternatives) {
    if (is_membership(alternative)) {
      const auto same = std::ranges::find_if(memberships, [&](std::size_t place) {
        return gathered[place].args[0] == alternative.args[0];
      });
      if (same != memberships.end()) {
        Expr& membership = gathered[*same];
        membership.function = functions::kIn;
        std::move(alternative.args.begin() + 1, alternative.args.end(),
                  std::back_inserter(membership.args));
        continue;
      }
      if (memberships.size() < kValuesTracked) memberships.push_back(gathered.size());
    }
    gathered.push_back(std::move(alternative));
  }
  return gathered;
}

// An AND or an OR of conditions that are simple already.
Expr connect(std::string_view function, std::vector<Expr> conditions) {
  const bool is_or = function == functions::kOr;
  std::vector<Expr> kept;
  for (Expr& condition : conditions) {
    if (is_constant(condition, is_or)) return make_boolean(is_or);
    if (condition.is_call(function)) {
      std::ranges::move(condition.args, std::back_inserter(kept));
    } else if (!is_constant(condition, !is_or)) {
      kept.push_back(std::move(condition));
    }
  }
  if (is_or) kept = gather_memberships(std::move(kept));
  if (kept.empty()) return make_boolean(!is_or);
  if (kept.size() == 1) return std::move(kept[0]);
  return fold(make_call(function, kBooleanType, std::move(kept)));
}

Expr negate(Expr condition) {
  if (condition.is_call(functions::kNot)) return std::move(condition.args[0]);
  if (condition.is_call(functions::kAnd) || condition.is_call(functions::kOr)) {
    for (Expr& arg : condition.args) arg = negate(std::move(arg));
    return connect(condition.is_call(functions::kAnd) ? functions::kOr : functions::kAnd,
                   std::move(condition.args));
  }
  const std::optional<Comparison> comparison = comparison_of(condition);
  if (comparison &&
      (comparison == kEqual || comparison == kNotEqual || !reads_strings(condition))) {
    condition.function = function_of(negated(*comparison));
    return condition;
  }
  return fold(make_call(functions::kNot, kBooleanType, arguments(std::move(condition))));
}

Expr simplify_comparison(Comparison comparison, Expr left, Expr right);

// TIME_FLOOR(t) compared with an instant, as bounds on t.
Expr unfloor(Comparison comparison, const Expr& floor, Millis instant) {
  const Interval bucket = constant_within(floor)->bucket(instant);
  const auto bound = [&floor](Comparison how, Millis time) {
    return simplify_comparison(how, floor.args[0], make_literal(time, kTimestampType));
  };
  // The range is empty unless the instant starts a bucket.
  const Millis start = bucket.start == instant ? bucket.start : bucket.end;
  if (comparison == kLess || comparison == kGreaterOrEqual) return bound(comparison, start);
  if (comparison == kLessOrEqual) return bound(kLess, bucket.end);
  if (comparison == kGreater) return bound(kGreaterOrEqual, bucket.end);
  Expr equal =
      connect(functions::kAnd, arguments(bound(kGreaterOrEqual, start), bound(kLess, bucket.end)));
  return comparison == kEqual ? std::move(equal) : negate(std::move(equal));
}

bool can_unfloor(const Expr& expr) {
  return expr.is_call(functions::kTimeFloor) && is_small(expr) && !reads_strings(expr);
}

Expr simplify_comparison(Comparison comparison, Expr left, Expr right) {
  if (left.is_literal() && !right.is_literal()) {
    std::swap(left, right);
    comparison = mirrored(comparison);
  }
  if (right.is_literal() && is_null(right.value)) return make_literal({}, kBooleanType);
  if (!right.is_literal() || right.type.storage() != Storage::kLong) {
    return fold(make_call(function_of(comparison), kBooleanType,
                          arguments(std::move(left), std::move(right))));
  }
  Expr compared = make_comparison(comparison, std::move(left), std::move(right));
  if (compared.is_literal() || !can_unfloor(compared.args[0])) return compared;
  return unfloor(comparison, compared.args[0], std::get<std::int64_t>(compared.args[1].value));
}

Expr simplify_membership(Expr membership) {
  constexpr std::size_t kRangesMax = 64;
  if (!can_unfloor(membership.args[0]) || membership.args.size() > kRangesMax + 1 ||
      membership.args.size() == 1) {
    return fold(std::move(membership));
  }
  std::vector<Expr> ranges;
  for (std::size_t i = 1; i < membership.args.size(); ++i) {
    ranges.push_back(
        unfloor(kEqual, membership.args[0], std::get<std::int64_t>(membership.args[i].value)));
  }
  return connect(functions::kOr, std::move(ranges));
}

Expr simplify_case(Expr expr) {
  std::vector<Expr> kept;
  std::size_t arm = 0;
  for (; arm + 1 < expr.args.size() && !is_constant(expr.args[arm], true); arm += 2) {
    if (expr.args[arm].is_literal()) continue;
    kept.push_back(std::move(expr.args[arm]));
    kept.push_back(std::move(expr.args[arm + 1]));
  }
  Expr& otherwise = expr.args[std::min(arm + 1, expr.args.size() - 1)];
  if (kept.empty()) return std::move(otherwise);
  kept.push_back(std::move(otherwise));
  expr.args = std::move(kept);
  return expr;
}

Expr simplify_coalesce(Expr expr) {
  std::erase_if(expr.args, [](const Expr& arg) { return arg.is_literal() && is_null(arg.value); });
  if (expr.args.empty()) return make_literal({}, expr.type);
  if (expr.args.size() == 1 || expr.args[0].is_literal()) return std::move(expr.args[0]);
  return expr;
}

}  // namespace

Expr simplify(Expr expr) {
  if (expr.kind != Expr::Kind::kCall) return expr;
  for (Expr& arg : expr.args) {
    if (arg.kind == Expr::Kind::kCall) arg = simplify(std::move(arg));
  }
  if (expr.is_call(functions::kAnd) || expr.is_call(functions::kOr)) {
    return connect(expr.function, std::move(expr.args));
  }
  if (const auto comparison = comparison_of(expr)) {
    return simplify_comparison(*comparison, std::move(expr.args[0]), std::move(expr.args[1]));
  }
  if (expr.is_call(functions::kNot)) return negate(std::move(expr.args[0]));
  if (expr.is_call(functions::kIn)) return simplify_membership(std::move(expr));
  if (expr.is_call(functions::kCase)) return simplify_case(std::move(expr));
  if (expr.is_call(functions::kCoalesce)) return simplify_coalesce(std::move(expr));
  if (expr.is_call(functions::kCast) && is_relabelling(expr.args[0].type, expr.type)) {
    return convert(std::move(expr.args[0]), expr.type, {});
  }
  return fold(std::move(expr));
}

}  // namespace ogham
