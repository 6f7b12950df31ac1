#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "expr/aggregate.h"
#include "sql/ast.h"
#include "sql/scope.h"
#include "sql/sql.h"

namespace ogham {

/// What binding one statement shares.
struct BindContext {
  const Catalog& catalog;
  const SqlOptions& options;
  /// Aliases, named subqueries and BETWEEN repeat what they stand for, so a short text could
  /// otherwise make a plan of any size.
  std::size_t terms_left = 0;
  /// Tables, joins, subqueries and windows so far. They bound the depth of the plan, which the
  /// optimiser and the executor walk by recursion.
  int tables = 0;
  int depth = 0;              // Of the expressions being bound, through named subqueries too.
  std::uint32_t origins = 0;  // Those given out for share_uncertain_steps.

  /// These two throw kResourceLimit.
  void spend(std::size_t terms, TextPosition position);
  void count_table(TextPosition position);
};

/// Gives expressions their meaning and their types, over the columns of a FROM clause.
class ExpressionBinder {
 public:
  /// Has the first say on each node: this is how keys, aggregates, aliases, subqueries and windows
  /// bind.
  using Override = std::function<std::optional<Expr>(const ast::Node&, const ExpressionBinder&)>;

  /// `clause` says where the expressions are, for messages. The references outlive this.
  ExpressionBinder(BindContext& context, const Scope& scope, std::span<const Field> fields,
                   std::string_view clause, Override first_say = {})
      : context_(context),
        scope_(scope),
        fields_(fields),
        clause_(clause),
        first_say_(std::move(first_say)) {}

  Expr bind(const ast::Node& node) const;
  Expr bind_as(const ast::Node& node, Type type) const;
  AggregateCall bind_aggregate(const ast::Node& call) const;

  /// Whether two expressions are the same, however their columns are qualified.
  bool is_same(const ast::Node& a, const ast::Node& b) const;

 private:
  /// A span of time: `count` times `period`.
  struct Duration {
    std::string_view period;
    Expr count;
  };

  Expr bind_by_kind(const ast::Node& node) const;
  std::vector<Expr> bind_all(std::span<const ast::Node> nodes) const;
  Expr bind_name(const ast::Node& node) const;
  const Expr& parameter(const ast::Node& node) const;
  Expr bind_call(const ast::Node& node) const;
  Expr bind_operator(const ast::Node& node) const;
  std::optional<Expr> bind_time_arithmetic(const ast::Node& node) const;
  Duration bind_duration(const ast::Node& node) const;
  Expr bind_comparand(const ast::Node& node) const;
  Expr bind_comparison(std::string_view function, const ast::Node& left,
                       const ast::Node& right) const;
  Expr bind_row_equality(const ast::Node& left, const ast::Node& right) const;
  bool take_any_as_earliest(std::vector<Expr>& args) const;
  Expr bind_row_time(const ast::Node& call) const;
  Expr bind_in(const ast::Node& node) const;
  Expr bind_simple_case(const ast::Node& node) const;
  Expr bind_not_distinct(const ast::Node& left, const ast::Node& right) const;

  template <typename... Exprs>
  Expr call(std::string_view function, Exprs... args) const;

  BindContext& context_;
  const Scope& scope_;
  std::span<const Field> fields_;
  std::string_view clause_;
  Override first_say_;
};

/// With OVER it is none: that is a window's.
bool is_aggregate_call(const ast::Node& node);

}  // namespace ogham
