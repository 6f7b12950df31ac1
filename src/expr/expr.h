#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "vector/type.h"

namespace ogham {

struct Batch;

/// A typed scalar expression. A plain value: it can be copied, compared and sent.
struct Expr {
  enum class Kind : std::uint8_t {
    kColumn,   // Input column number `column`.
    kLiteral,  // `value`.
    kCall,     // `function` of `args`, which already have the types that it takes.
    kProbe,    // Column number `column` of the row of `table` whose first columns equal `args`,
               // or NULL if there is none; `function` is its name. So a small join input travels.
  };

  Kind kind = Kind::kLiteral;
  Type type;
  std::uint32_t column = 0;
  Value value;
  std::string function;
  std::vector<Expr> args;
  std::shared_ptr<const Batch> table;

  bool is_column() const { return kind == Kind::kColumn; }
  bool is_literal() const { return kind == Kind::kLiteral; }
  bool is_call(std::string_view name) const { return kind == Kind::kCall && function == name; }

  bool operator==(const Expr&) const = default;
};

/// The functions that the planner and the scan know by name. Comparisons take two arguments of one
/// storage type.
namespace functions {
// These five evaluate an argument only for the rows that still need it.
constexpr std::string_view kAnd = "and";  // Any number of arguments.
constexpr std::string_view kOr = "or";
constexpr std::string_view kCase = "case";  // when, then, when, then, ..., else
constexpr std::string_view kCoalesce = "coalesce";
// A CASE whose conditions test whole rows, even if its results are of multi-value strings.
constexpr std::string_view kRowCase = "row_case";

constexpr std::string_view kNot = "not";
constexpr std::string_view kIsNull = "is_null";
constexpr std::string_view kIsTrue = "is_true";  // Never NULL.
constexpr std::string_view kEqual = "equal";
constexpr std::string_view kNotEqual = "not_equal";
constexpr std::string_view kLess = "less";
constexpr std::string_view kLessOrEqual = "less_or_equal";
constexpr std::string_view kGreater = "greater";
constexpr std::string_view kGreaterOrEqual = "greater_or_equal";
constexpr std::string_view kIn = "in";      // A value, then literals of its type, none NULL.
constexpr std::string_view kLike = "like";  // text, pattern[, escape]
// One argument, to the call's type. Casts that depend on a time zone are other functions.
constexpr std::string_view kCast = "cast";
// The two ways between multi-value strings and arrays. No other function sees a whole row of
// values, or makes one.
constexpr std::string_view kMvToArray = "mv_to_array";
constexpr std::string_view kArrayToMv = "array_to_mv";
// JSON and a constant path, to the call's type, which convert() changes rather than add a cast.
constexpr std::string_view kJsonValue = "json_value";
}  // namespace functions

Expr make_column(std::size_t index, Type type);
Expr make_literal(Value value, Type type);
/// A call whose types the caller has got right. resolve_call checks and converts them instead.
Expr make_call(std::string_view function, Type type, std::vector<Expr> args);
Expr make_call(std::string_view function, Type type, Expr arg);
/// `expr` itself if it has that type already.
Expr make_cast(Expr expr, Type type);

/// TRUE for no conditions, and the condition itself for one.
Expr make_conjunction(std::vector<Expr> conditions);
/// The conditions that `condition` requires, with nested ANDs opened and TRUE left out.
std::vector<Expr> split_conjunction(Expr condition);

std::size_t count_nodes(const Expr& expr);
/// Whether a rewrite may repeat `expr`. Rewrites within rewrites would otherwise grow without
/// bound.
bool is_small(const Expr& expr);

/// The input columns that `expr` reads, ascending and without repeats.
std::vector<std::uint32_t> columns_of(const Expr& expr);
/// `expr` with column i replaced by `columns[i]`.
Expr substitute(Expr expr, std::span<const Expr> columns);

/// For EXPLAIN and messages. `names` are those of the input columns.
std::string describe(const Expr& expr, std::span<const std::string> names);

}  // namespace ogham
