#include "expr/conversion.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "expr/evaluator.h"
#include "expr/function.h"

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
  if (!is_time(a) && !is_time(b)) return widen(a, b);
  const Type other = is_time(a) ? b : a;
  if (is_time(other) || other == kStringType) return kTimestampType;
  return std::nullopt;
}

}  // namespace

Expr convert(Expr expr, Type type, const TimeZone& zone) {
  const Type from = expr.type;
  if (from == type) return expr;
  if (from == kNullType) return make_literal({}, type);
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
  try {
    return make_literal(evaluate_constant(call), call.type);
  } catch (const Error&) {
    return call;
  }
}

bool is_relabelling(Type from, Type to) {
  if (from.storage() != to.storage() || from.array_depth != to.array_depth) return false;
  return from == to || (to != kBooleanType && to != kFloatType && to != kDateType);
}

std::optional<std::int64_t> truncate_to_long(double number) {
  constexpr double kLimit = 0x1p63;
  if (number >= -kLimit && number < kLimit) return static_cast<std::int64_t>(number);
  return std::nullopt;
}

std::optional<std::int64_t> truncate_to_long(std::string_view text) {
  if (const auto whole = parse_long(text)) return whole;
  const std::optional<double> number = parse_double(text);
  if (!number) return std::nullopt;
  const std::string_view digits = text.substr(0, text.find('.'));
  if (text.find_first_of("eE") == std::string_view::npos && digits.size() > 1) {
    return parse_long(digits);
  }
  return truncate_to_long(*number);
}

std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.find_first_not_of('0', point + 1) != std::string_view::npos) return std::nullopt;
  return parse_long(text.substr(0, point));
}

}  // namespace ogham
