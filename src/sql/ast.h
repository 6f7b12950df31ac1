#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "plan/plan.h"
#include "vector/type.h"

/// A query as it was written: names are not yet looked up and nothing has a type.
namespace ogham::ast {

struct Node {
  enum class Kind : std::uint8_t {
    kLiteral,      // `value` of `type`. A number keeps its spelling in `name`.
    kTimeLiteral,  // The text `value`, to be read as `type` in the query's zone.
    kInterval,     // `value` times the period `name`.
    kParameter,    // Question mark number `value`, from 0.
    kNow,          // The query's time, as `type`.
    kName,         // The column `name`, of the table `qualifier` if that is not empty.
    kStar,         // Every column, of the table `qualifier` if that is not empty.
    kColumn,       // Column number `value` of the FROM clause: one of those that a star stands for.
    kCall,         // The function that SQL calls `name`, which is in upper case.
    kOperator,     // The function that the registry calls `name`.
    kCast,         // To `type`.
    kIn,           // A value, then the list.
    kBetween,      // A value, then its bounds.
    kSimpleCase,   // A value, then the arguments of a CASE with values in place of conditions.
    kNotDistinct,
  };

  Kind kind = Kind::kLiteral;
  Type type;
  bool distinct = false;  // Of an aggregate, as is `filter`.
  int depth = 1;
  TextPosition position;
  std::string name;
  std::string qualifier;
  Value value;
  std::vector<Node> args;
  std::shared_ptr<const Node> filter;
};

struct Query;
struct Table;

struct NamedTable {
  std::string schema;
  std::string name;
};

struct Join {
  JoinKind kind = JoinKind::kInner;
  std::unique_ptr<Table> left;
  std::unique_ptr<Table> right;
  std::optional<Node> condition;
  std::vector<std::string> using_columns;
};

/// Something that a FROM clause reads.
struct Table {
  std::variant<NamedTable, std::unique_ptr<Query>, Join> source;
  TextPosition position;
  std::string alias;
  std::vector<std::string> column_aliases;
};

struct SelectItem {
  Node expression;
  std::optional<std::string> alias;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::optional<Table> from;
  std::optional<Node> where;
  std::optional<std::vector<Node>> group_by;
  std::optional<Node> having;
};

struct Values {
  std::vector<std::vector<Node>> rows;
};

struct OrderItem {
  Node expression;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct Query {
  std::vector<Table> with;  // Subqueries, each known by its alias.
  std::variant<Select, Values> body;
  std::vector<OrderItem> order_by;
  std::optional<Node> limit;
  std::optional<Node> offset;
};

struct Statement {
  Query query;
  bool analyze = false;
};

}  // namespace ogham::ast
