#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "plan/plan.h"
#include "sql/change.h"
#include "vector/type.h"

/// A query as it was written: names are not yet looked up and nothing has a type.
namespace ogham::ast {

struct Query;
struct Window;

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
    kRow,         // Several values in brackets.
    kSubquery,    // The one value of `query`.
    kExists,      // Whether `query` has rows.
    kInSubquery,  // A value, to be looked for among those of `query`.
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
  std::shared_ptr<const Window> window;  // Of a call with OVER.
  std::shared_ptr<const Query> query;
};

struct OrderItem {
  Node expression;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct Window {
  std::vector<Node> partition_by;
  std::vector<OrderItem> order_by;
  std::optional<WindowFrame> frame;
};

/// Visits the expressions directly within a node, but not those of its query.
template <typename Visit>
void for_each_part(const Node& node, const Visit& visit) {
  for (const Node& arg : node.args) visit(arg);
  if (node.filter) visit(*node.filter);
  if (!node.window) return;
  for (const Node& key : node.window->partition_by) visit(key);
  for (const OrderItem& item : node.window->order_by) visit(item.expression);
}

struct Table;

struct NamedTable {
  std::string schema;
  std::string name;
};

/// TABLE(APPEND(...)): the rows of several tables, with their columns matched by name.
struct AppendedTables {
  std::vector<std::string> names;
};

/// UNNEST(array), which may read the tables before it.
struct Unnest {
  Node array;
};

struct ExternalTable {
  std::array<std::optional<Node>, 3> arguments;  // In the order of ExternalInput.
  std::vector<ExternalColumn> columns;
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
  std::variant<NamedTable, AppendedTables, ExternalTable, Unnest, std::unique_ptr<Query>, Join>
      source;
  TextPosition position;
  std::string alias;
  std::vector<std::string> column_aliases;
};

struct SelectItem {
  Node expression;
  std::optional<std::string> alias;
};

struct GroupBy {
  std::vector<Node> keys;
  std::vector<std::vector<std::uint32_t>> sets;  // Of places in `keys`. None for a plain list.
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::optional<Table> from;
  std::optional<Node> where;
  std::optional<GroupBy> group_by;
  std::optional<Node> having;
};

struct Values {
  std::vector<std::vector<Node>> rows;
};

struct Union {
  std::vector<Query> parts;
  std::size_t distinct_parts = 0;  // The first so many lose their repeated rows.
};

struct Query {
  TextPosition position;
  std::vector<Table> with;  // Subqueries, each known by its alias.
  std::variant<Select, Values, Union> body;
  std::vector<OrderItem> order_by;
  std::optional<Node> limit;
  std::optional<Node> offset;
};

struct Write {
  Change change;
  std::optional<Node> overwrite;  // Empty for ALL.
  std::vector<Node> clustered_by;
};

struct Statement {
  enum class Purpose : std::uint8_t { kRun, kAnalyze, kExplain };

  Query query;
  Purpose purpose = Purpose::kRun;
  std::optional<Write> write;
};

}  // namespace ogham::ast
