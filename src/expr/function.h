#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/granularity.h"
#include "base/time_zone.h"
#include "expr/expr.h"
#include "expr/kernel.h"

namespace ogham {

/// One signature of a function, and the code that computes it.
struct Overload {
  /// Of the leading arguments, which may differ from row to row. Empty if the function's `resolve`
  /// settles the types.
  std::vector<Type> parameters;
  Type result;
  std::function<Kernel(const Expr& call)> make_kernel;
};

struct Parameter {
  enum class Kind : std::uint8_t {
    kValue,
    kRepeated,  // Any number of values. Comes last.
    kSetting,   // A constant of type `type`, which the kernel reads once.
    kZone,      // A setting that names a time zone: the query's, if it is left out or NULL.
  };

  std::string_view name;
  Kind kind = Kind::kValue;
  Type type = kStringType;                       // Of a setting or a fallback.
  std::optional<Value> fallback = std::nullopt;  // Lets a call leave this argument out.
};

/// The registry's entry for a scalar function. The query languages and the manual all read it.
struct ScalarFunction {
  std::string_view name;  // In lower case, as in Expr::function.
  std::string_view doc;
  std::vector<Parameter> parameters;
  /// A call takes the overload that needs the least conversion, or the first of several such.
  std::vector<Overload> overloads;
  /// Replaces that choice, for a function with type rules of its own or one that stands for others.
  /// It gets the right number of arguments, with the settings checked.
  Expr (*resolve)(std::vector<Expr> args, const TimeZone& zone) = nullptr;
  /// See constant_within in expr/kernel.h.
  std::optional<Granularity> (*constant_within)(const Expr& call) = nullptr;
  std::vector<std::string_view> sql;  // The names by which SQL calls it.
  std::string_view syntax;            // How SQL writes it, if it has no such name: "+", "LIKE".

  /// For messages.
  std::string_view label() const;
  /// As in "ROUND(x[, digits])".
  std::string usage() const;
};

/// Every scalar function. Immutable once built.
class FunctionRegistry {
 public:
  static const FunctionRegistry& instance();

  void add(ScalarFunction function);

  std::span<const ScalarFunction> all() const { return functions_; }
  /// Throws kUnsupported if there is none.
  const ScalarFunction& get(std::string_view name) const;
  /// By an upper-case name of SQL's. Null if there is none.
  const ScalarFunction* find_sql(std::string_view name) const;

 private:
  std::vector<ScalarFunction> functions_;
  std::map<std::string_view, std::size_t> by_name_;
  std::map<std::string_view, std::size_t> by_sql_name_;
};

/// A typed call, with its arguments checked and converted, or its value if they are all constant.
/// `zone` is the query's. Throws kInvalidInput.
Expr resolve_call(std::string_view name, std::vector<Expr> args, const TimeZone& zone = {});

/// Moves expressions into a list, which braces would copy.
template <typename... Exprs>
std::vector<Expr> arguments(Exprs... exprs) {
  std::vector<Expr> list;
  list.reserve(sizeof...(exprs));
  (list.push_back(std::move(exprs)), ...);
  return list;
}

namespace functions {
constexpr std::string_view kTimeFloor = "time_floor";  // time, period, origin, zone
constexpr std::string_view kOnlyValue = "only_value";  // value, rows
}  // namespace functions

}  // namespace ogham
