#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/time_zone.h"
#include "expr/expr.h"
#include "vector/scalar_casts.h"

namespace ogham {

/// CAST, with times as text and dates read in `zone`. A value that does not convert becomes NULL.
Expr convert(Expr expr, Type type, const TimeZone& zone);

/// How unwelcome it is to pass `expr` as `type` without a CAST: 0 if it has that type, and nothing
/// if it may not be.
std::optional<int> coercion_cost(const Expr& expr, Type type);

/// A conversion that the query did not ask for. Throws kInvalidInput if it needs a CAST, or if a
/// constant that should be a time is none.
Expr coerce(Expr expr, Type type, const TimeZone& zone);

/// Converts alternatives, such as the arms of a CASE, to one type and returns it. Throws
/// kInvalidInput if they have none in common.
Type unify(std::span<Expr> alternatives, const TimeZone& zone);

/// The value of a call whose arguments are all literals. A call that fails is left as it is, since
/// perhaps no row will reach it.
Expr fold(Expr call);

/// Whether a cast between these types leaves every value's bits as they are.
bool is_relabelling(Type from, Type to);

/// The integer that `text` spells, if it is one: 12, or 12.0.
std::optional<std::int64_t> parse_whole_number(std::string_view text);

/// Throws kResourceLimit if arrays would nest too deep.
Type checked_array_type(Type element);

inline bool is_time(Type type) {
  return type == kTimestampType || type == kDateType;
}

inline Expr make_boolean(bool value) {
  return make_literal(std::int64_t{value ? 1 : 0}, kBooleanType);
}
inline Expr make_long(std::int64_t value) {
  return make_literal(value, kLongType);
}
inline Expr make_text(std::string_view text) {
  return make_literal(std::string(text), kStringType);
}

}  // namespace ogham
