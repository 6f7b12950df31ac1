#include "expr/comparison.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "expr/conversion.h"
#include "expr/function.h"

namespace ogham {
namespace {

using enum Comparison;

constexpr std::array kFunctions = {functions::kEqual,   functions::kNotEqual,
                                   functions::kLess,    functions::kLessOrEqual,
                                   functions::kGreater, functions::kGreaterOrEqual};
constexpr std::int64_t kLongMin = std::numeric_limits<std::int64_t>::min();

/// What a value is compared with, and how.
struct Bound {
  Comparison comparison;
  Value value;
};

// The same condition on an integer, with an integer. Conditions that hold always or never are
// still comparisons, since they are NULL for NULL.
Bound bound_on_long(Comparison comparison, double number) {
  const std::optional<std::int64_t> floor = truncate_to_long(std::floor(number));
  if (floor && std::floor(number) == number) return {comparison, *floor};
  const auto settled = [](bool holds) { return Bound{holds ? kGreaterOrEqual : kLess, kLongMin}; };
  if (comparison == kEqual || comparison == kNotEqual) return settled(comparison == kNotEqual);
  const bool wants_less = comparison == kLess || comparison == kLessOrEqual;
  if (!floor) return settled(wants_less != (number < 0));
  return {wants_less ? kLessOrEqual : kGreater, *floor};
}

// Text that is no number becomes NULL.
Value number_from(const std::string& text) {
  if (const auto whole = parse_whole_number(text)) return *whole;
  if (const auto number = parse_double(text)) return *number;
  return {};
}

Bound bound_on(Type type, Comparison comparison, Expr literal, const TimeZone& zone) {
  if (literal.type == type || is_null(literal.value)) return {comparison, std::move(literal.value)};
  if (type == kStringType || (literal.type == kStringType && !type.is_numeric())) {
    const Type wanted = is_time(type) ? kTimestampType : type;
    return {comparison, coerce(std::move(literal), wanted, zone).value};
  }
  Value value = std::move(literal.value);
  if (const auto* text = std::get_if<std::string>(&value)) value = number_from(*text);
  if (type.storage() == Storage::kLong) {
    const auto* number = std::get_if<double>(&value);
    return number == nullptr ? Bound{comparison, value} : bound_on_long(comparison, *number);
  }
  if (const auto* whole = std::get_if<std::int64_t>(&value)) value = static_cast<double>(*whole);
  // A FLOAT column that was given 0.1 must equal 0.1.
  if (auto* number = std::get_if<double>(&value); number != nullptr && type == kFloatType) {
    if (std::abs(*number) <= std::numeric_limits<float>::max())
      *number = static_cast<float>(*number);
  }
  return {comparison, value};
}

// The type as which text is compared with `other`.
Type type_for_text(const Expr& other) {
  if (is_time(other.type)) return kTimestampType;
  // Small integers are exact as doubles, and then '2.5' does not equal 2.
  constexpr std::int64_t kExact = std::int64_t{1} << 53;
  const auto* whole = std::get_if<std::int64_t>(&other.value);
  const bool small = other.is_literal() && whole != nullptr && *whole > -kExact && *whole < kExact;
  return other.type == kLongType && small ? kDoubleType : other.type;
}

void check_comparable(Type a, Type b) {
  if ((is_time(a) && b == kBooleanType) || (is_time(b) && a == kBooleanType) || a.is_state() ||
      b.is_state()) {
    fail(ErrorKind::kInvalidInput, "A {} cannot be compared with a {}. Convert one with CAST.",
         a.sql_name(), b.sql_name());
  }
}

/// The type as which an array or JSON is compared with something. JSON takes the other's.
Type type_for_nested(Type a, Type b) {
  if (a == kJsonType || b == kJsonType) {
    const Type other = a == kJsonType ? b : a;
    return other == kLongType ? kDoubleType : other;
  }
  return widen(a, b);
}

// Sees through casts between times and integers.
Expr without_relabelling(Expr expr) {
  if (expr.type.storage() != Storage::kLong) return expr;
  while (expr.is_call(functions::kCast) && is_relabelling(expr.args[0].type, expr.type)) {
    expr = Expr(std::move(expr.args[0]));
  }
  return expr;
}

// Not every literal that a BOOLEAN or a DATE is compared with is one itself.
Expr literal_beside(const Expr& other, Value value) {
  if (other.type == kBooleanType) return make_literal(std::move(value), kLongType);
  return make_literal(std::move(value), other.type == kDateType ? kTimestampType : other.type);
}

Expr compare(Comparison comparison, Expr left, Expr right) {
  return fold(make_call(function_of(comparison), kBooleanType,
                        arguments(std::move(left), std::move(right))));
}

Expr compare_with_literal(Comparison comparison, Expr left, Expr literal, const TimeZone& zone) {
  Bound bound = bound_on(left.type, comparison, std::move(literal), zone);
  if (is_null(bound.value)) return make_literal({}, kBooleanType);
  left = without_relabelling(std::move(left));
  Expr right = literal_beside(left, std::move(bound.value));
  return compare(bound.comparison, std::move(left), std::move(right));
}

}  // namespace

std::string_view function_of(Comparison comparison) {
  return kFunctions[std::to_underlying(comparison)];
}

std::optional<Comparison> find_comparison(std::string_view function) {
  const auto* found = std::ranges::find(kFunctions, function);
  if (found == kFunctions.end()) return std::nullopt;
  return static_cast<Comparison>(found - kFunctions.begin());
}

std::optional<Comparison> comparison_of(const Expr& expr) {
  return find_comparison(expr.function);
}

Comparison mirrored(Comparison comparison) {
  constexpr std::array kMirrors = {kEqual,          kNotEqual, kGreater,
                                   kGreaterOrEqual, kLess,     kLessOrEqual};
  return kMirrors[std::to_underlying(comparison)];
}

Comparison negated(Comparison comparison) {
  constexpr std::array kOpposites = {kNotEqual, kEqual,       kGreaterOrEqual,
                                     kGreater,  kLessOrEqual, kLess};
  return kOpposites[std::to_underlying(comparison)];
}

Expr make_comparison(Comparison comparison, Expr left, Expr right, const TimeZone& zone) {
  check_comparable(left.type, right.type);
  if (left.type == kNullType || right.type == kNullType) return make_literal({}, kBooleanType);
  if (left.type != right.type && (left.type.is_nested() || right.type.is_nested())) {
    const Type type = type_for_nested(left.type, right.type);
    left = convert(std::move(left), type, zone);
    right = convert(std::move(right), type, zone);
  }
  if (left.is_literal() &&
      (!right.is_literal() || (left.type == kStringType && right.type != left.type))) {
    std::swap(left, right);
    comparison = mirrored(comparison);
  }
  if (left.type == kStringType && right.type != kStringType) {
    left = coerce(std::move(left), type_for_text(right), zone);
  }
  if (right.is_literal()) {
    return compare_with_literal(comparison, std::move(left), std::move(right), zone);
  }
  if (right.type == kStringType && left.type != kStringType) {
    right = coerce(std::move(right), type_for_text(left), zone);
  }
  if (left.type.storage() != right.type.storage()) {
    Expr& whole = left.type.storage() == Storage::kLong ? left : right;
    whole = convert(std::move(whole), kDoubleType, zone);
  }
  return compare(comparison, std::move(left), std::move(right));
}

Expr make_membership(Expr value, std::vector<Expr> literals, const TimeZone& zone) {
  if (value.type == kNullType) return make_literal({}, kBooleanType);
  Type common = kNullType;
  for (const Expr& literal : literals) common = widen(common, literal.type);
  if (common != kNullType && (value.type.is_nested() || common.is_nested())) {
    common = type_for_nested(value.type, common);
    value = convert(std::move(value), common, zone);
    for (Expr& literal : literals) literal = convert(std::move(literal), common, zone);
  }
  if (value.type == kStringType && !std::ranges::contains(literals, kStringType, &Expr::type)) {
    Type type = kNullType;
    for (const Expr& literal : literals) {
      if (type == kNullType || type_for_text(literal) == kLongType) type = type_for_text(literal);
    }
    if (type != kNullType) value = coerce(std::move(value), type, zone);
  }

  std::vector<Value> members;
  bool has_null = false;
  for (Expr& literal : literals) {
    check_comparable(value.type, literal.type);
    Bound bound = bound_on(value.type, kEqual, std::move(literal), zone);
    has_null |= is_null(bound.value);
    if (bound.comparison == kEqual && !is_null(bound.value))
      members.push_back(std::move(bound.value));
  }

  value = without_relabelling(std::move(value));
  std::vector<Expr> args = arguments(std::move(value));
  args.reserve(members.size() + 1);
  for (Value& member : members) args.push_back(make_literal(std::move(member), args[0].type));
  const std::string_view function = members.size() == 1 ? functions::kEqual : functions::kIn;
  Expr test = fold(make_call(function, kBooleanType, std::move(args)));
  if (!has_null) return test;
  return fold(make_call(functions::kOr, kBooleanType,
                        arguments(std::move(test), make_literal({}, kBooleanType))));
}

}  // namespace ogham
