#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace ogham {

/// The numbers are stored, so new kinds go last.
enum class TypeKind : std::uint8_t {
  kNull,  // Of a bare NULL, until something gives it a type.
  kBoolean,
  kLong,
  kFloat,
  kDouble,
  kString,
  kTimestamp,
  kDate,  // A timestamp at the start of a day.
  kJson,
  // The states of aggregates, as bytes that rollup stores and only those aggregates read.
  kHllSketch,
  kHyperUnique,  // An HLL sketch under the name of Druid's own.
  kThetaSketch,
  kQuantilesSketch,
  kVariance,
  kTimedLong,  // These four are the first or last value, with its time.
  kTimedFloat,
  kTimedDouble,
  kTimedString,
};

/// How values lie in memory. Kernels are written once for each of these, not for each type.
enum class Storage : std::uint8_t {
  kLong,    // std::int64_t; a boolean is 0 or 1.
  kDouble,  // double; a FLOAT is a double that a float holds exactly.
  kString,  // std::string_view: text, a state, or an array or JSON as vector/nested.h packs it.
};

struct Type {
  TypeKind kind = TypeKind::kNull;
  std::uint8_t array_depth = 0;  // 1 for an array of `kind`, 2 for an array of those.

  Storage storage() const {
    if (kind == TypeKind::kString || !is_scalar()) return Storage::kString;
    const bool fractional = kind == TypeKind::kFloat || kind == TypeKind::kDouble;
    return fractional ? Storage::kDouble : Storage::kLong;
  }

  bool is_array() const { return array_depth > 0; }
  /// An array or JSON.
  bool is_nested() const { return is_array() || kind == TypeKind::kJson; }
  bool is_state() const { return !is_array() && kind > TypeKind::kJson; }
  /// Either of the two names of an HLL sketch.
  bool is_hll() const {
    return is_state() && (kind == TypeKind::kHllSketch || kind == TypeKind::kHyperUnique);
  }
  /// Neither nested nor a state.
  bool is_scalar() const { return !is_array() && kind < TypeKind::kJson; }

  /// Of an array.
  constexpr Type element() const { return {kind, static_cast<std::uint8_t>(array_depth - 1)}; }
  constexpr Type array() const { return {kind, static_cast<std::uint8_t>(array_depth + 1)}; }

  /// LONG, FLOAT or DOUBLE.
  bool is_numeric() const {
    return array_depth == 0 && (kind == TypeKind::kLong || storage() == Storage::kDouble);
  }

  /// LONG, FLOAT, DOUBLE, STRING, ARRAY<LONG>, COMPLEX<json>: Druid's runtime names.
  std::string native_name() const;
  /// BIGINT, VARCHAR, TIMESTAMP and so on.
  std::string sql_name() const;

  bool operator==(const Type&) const = default;
};

constexpr Type kNullType = {.kind = TypeKind::kNull};
constexpr Type kBooleanType = {.kind = TypeKind::kBoolean};
constexpr Type kLongType = {.kind = TypeKind::kLong};
constexpr Type kFloatType = {.kind = TypeKind::kFloat};
constexpr Type kDoubleType = {.kind = TypeKind::kDouble};
constexpr Type kStringType = {.kind = TypeKind::kString};
constexpr Type kTimestampType = {.kind = TypeKind::kTimestamp};
constexpr Type kDateType = {.kind = TypeKind::kDate};
constexpr Type kJsonType = {.kind = TypeKind::kJson};

/// The type of a column that some segments store as `a` and others as `b`.
Type widen(Type a, Type b);

/// One value in its storage type; monostate is NULL. For constants, never for bulk data.
using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

inline bool is_null(const Value& value) {
  return std::holds_alternative<std::monostate>(value);
}

/// A named column of a datasource or a result.
struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

/// Every datasource has this TIMESTAMP column, which is never NULL.
constexpr std::string_view kTimeColumn = "__time";

/// Calls `body.operator()<T>()` with the C++ type that holds values of `type`.
template <typename Body>
decltype(auto) with_storage(Type type, Body&& body) {
  if (type.storage() == Storage::kLong) return body.template operator()<std::int64_t>();
  if (type.storage() == Storage::kDouble) return body.template operator()<double>();
  return body.template operator()<std::string_view>();
}

}  // namespace ogham
