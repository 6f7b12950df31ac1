#include "expr/conversion.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "expr/evaluator.h"
#include "expr/function.h"
#include "vector/nested.h"

namespace ogham {
namespace {

constexpr int kWidening = 1;
constexpr int kReinterpreting = 3;
constexpr int kLossy = 7;

const std::string* text_of(const Expr& expr) {
  return expr.is_literal() ? std::get_if<std::string>(&expr.value) : nullptr;
}

std::optional<int> cost_from_text(const Expr& expr, Type type) {
  if (type != kLongType) return kReinterpreting;
  // Some clients send every parameter as text.
  const std::string* text = text_of(expr);
  return text != nullptr && parse_long(*text) ? kWidening : kLossy;
}

std::optional<Type> common_type(Type a, Type b) {
  if (a == b || a == kNullType || b == kNullType) return widen(a, b);
  if (a.is_state() || b.is_state()) return std::nullopt;
  if (a.is_nested() || b.is_nested()) return widen(a, b);
  if (!is_time(a) && !is_time(b)) return widen(a, b);
  const Type other = is_time(a) ? b : a;
  if (is_time(other) || other == kStringType) return kTimestampType;
  return std::nullopt;
}

std::optional<int> cost_beyond_scalars(Type from, Type to) {
  if (from.is_state() || to.is_state()) {
    return is_relabelling(from, to) ? std::optional(kWidening) : std::nullopt;
  }
  if (from.is_array() && to.is_scalar()) return std::nullopt;
  return from.is_nested() && to.is_nested() ? kWidening : kLossy;
}

/// An untyped JSON_VALUE yields text, unless what is around it wants something else.
bool is_untyped(const Expr& expr) {
  return expr.is_call(functions::kJsonValue) && expr.type == kStringType;
}

}  // namespace

Expr convert(Expr expr, Type type, const TimeZone& zone) {
  const Type from = expr.type;
  if (from == type) return expr;
  if (from == kNullType) return make_literal({}, type);
  if ((from.is_state() || type.is_state()) && !is_relabelling(from, type)) {
    fail(ErrorKind::kInvalidInput, "A {} cannot be converted to a {}.", from.sql_name(),
         type.sql_name());
  }
  if (is_untyped(expr) && (type.is_numeric() || type == kBooleanType || type.is_array())) {
    expr.type = type;
    return fold(std::move(expr));
  }
  if (from == kStringType && type.is_array()) {
    return convert(resolve_call(functions::kMvToArray, arguments(std::move(expr))), type, zone);
  }
  if (type == kDateType) {
    Expr time = convert(std::move(expr), kTimestampType, zone);
    Expr day =
        resolve_call(functions::kTimeFloor, arguments(std::move(time), make_text("P1D")), zone);
    day.type = kDateType;
    return day;
  }
  if (from == kStringType && type == kTimestampType) {
    return resolve_call("time_parse", arguments(std::move(expr)), zone);
  }
  if (is_time(from) && type == kStringType) {
    Expr pattern = make_text(from == kDateType ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss");
    return resolve_call("time_format", arguments(std::move(expr), std::move(pattern)), zone);
  }
  if (is_relabelling(from, type)) {
    if (expr.is_literal()) return make_literal(std::move(expr.value), type);
    if (expr.is_call(functions::kCast) && expr.args[0].type == type && is_relabelling(type, from)) {
      return std::move(expr.args[0]);
    }
  }
  return fold(make_cast(std::move(expr), type));
}

std::optional<int> coercion_cost(const Expr& expr, Type type) {
  const Type from = expr.type;
  if (from == type || from == kNullType) return 0;
  if (!from.is_scalar() || !type.is_scalar()) return cost_beyond_scalars(from, type);
  if (from == kStringType) return cost_from_text(expr, type);
  if (type == kStringType) return kReinterpreting;
  if (is_time(from)) return is_time(type) ? std::optional(kWidening) : std::nullopt;
  if (type.storage() == Storage::kDouble) return from == kBooleanType ? kLossy : kWidening;
  if (from == kBooleanType) return type == kLongType ? std::optional(kWidening) : std::nullopt;
  if (from == kLongType) return kReinterpreting;
  return type == kLongType ? std::optional(kLossy) : std::nullopt;
}

Expr coerce(Expr expr, Type type, const TimeZone& zone) {
  if (!coercion_cost(expr, type)) {
    fail(ErrorKind::kInvalidInput, "Expected a {} but found a {}. Convert it with CAST.",
         type.sql_name(), expr.type.sql_name());
  }
  const std::string* text = text_of(expr);
  if (text == nullptr || !is_time(type)) return convert(std::move(expr), type, zone);
  Expr time = convert(expr, type, zone);
  if (is_null(time.value)) {
    fail(ErrorKind::kInvalidInput,
         "'{}' is not a time. Write it like '2024-01-31 12:00:00', or give TIME_PARSE a pattern.",
         *text);
  }
  return time;
}

Type unify(std::span<Expr> alternatives, const TimeZone& zone) {
  Type type = kNullType;
  for (const Expr& alternative : alternatives) {
    const std::optional<Type> common = common_type(type, alternative.type);
    if (!common) {
      fail(ErrorKind::kInvalidInput, "{} and {} have no type in common. Convert one with CAST.",
           type.sql_name(), alternative.type.sql_name());
    }
    type = *common;
  }
  for (Expr& alternative : alternatives) alternative = coerce(std::move(alternative), type, zone);
  return type;
}

Expr fold(Expr call) {
  if (call.kind != Expr::Kind::kCall || !std::ranges::all_of(call.args, &Expr::is_literal)) {
    return call;
  }
  // A literal has one value, and a type that its context cannot change.
  if (call.is_call(functions::kArrayToMv) || is_untyped(call)) return call;
  try {
    return make_literal(evaluate_constant(call), call.type);
  } catch (const Error&) {
    return call;
  }
}

bool is_relabelling(Type from, Type to) {
  if (from.is_state() || to.is_state()) return from == to || (from.is_hll() && to.is_hll());
  if (to == kJsonType) return from.is_nested();
  if (from.is_array() && to.is_array()) {
    return from.element() == kNullType || is_relabelling(from.element(), to.element());
  }
  if (from.is_nested() || to.is_nested() || from.storage() != to.storage()) return false;
  return from == to || (to != kBooleanType && to != kFloatType && to != kDateType);
}

std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.find_first_not_of('0', point + 1) != std::string_view::npos) return std::nullopt;
  return parse_long(text.substr(0, point));
}

Type checked_array_type(Type element) {
  if (element.array_depth < kNestingMax) return element.array();
  fail(ErrorKind::kResourceLimit, "Arrays may lie at most {} deep in one another.", kNestingMax);
}

}  // namespace ogham
