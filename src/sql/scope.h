#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"
#include "sql/ast.h"

namespace ogham {

/// The columns of a FROM clause, by the names that a query may use for them.
class Scope {
 public:
  struct Column {
    std::string table;
    std::string name;
    std::size_t field = 0;         // Its place in the plan's output.
    bool needs_qualifier = false;  // USING has merged it with the other side's.
    bool is_outer = false;         // Of the query around this one, so no star stands for it.
  };

  std::vector<Column> columns;

  /// The place in `columns` of a kName or a kColumn. Empty if there is none; throws kInvalidInput
  /// if there are several.
  std::optional<std::size_t> find(const ast::Node& name) const;
  /// Like find, but throws if there is none, suggesting the nearest name.
  std::size_t get(const ast::Node& name) const;

  /// The column __time; in a join, of the first table that has one. Null if there is none.
  const Column* find_time() const;

  /// A kColumn for that place.
  ast::Node node_of(std::size_t place, TextPosition position = {}) const;
  /// A kColumn for each column that a kStar stands for. Throws if there is none.
  std::vector<ast::Node> expand(const ast::Node& star) const;

 private:
  void check_qualifier(const ast::Node& node) const;
};

}  // namespace ogham
