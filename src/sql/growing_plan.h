#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "sql/correlation.h"

namespace ogham {

/// The rows that a SELECT's expressions read. Each subquery or window among those adds columns.
class GrowingPlan {
 public:
  /// The references outlive this.
  GrowingPlan(BindContext& context, Plan plan, const Scope& scope, const SubqueryBinder& subqueries)
      : context_(context), plan_(std::move(plan)), scope_(scope), subqueries_(subqueries) {}

  /// Nothing unless the node has a query. `binder` is for the names around it.
  std::optional<Expr> bind_subquery(const ast::Node& node, const ExpressionBinder& binder);

  /// `binder` is for the call's parts. Each window lies within one value of `outer_columns`.
  Expr bind_window(const ast::Node& call, const ExpressionBinder& binder,
                   std::span<const ast::Node> outer_columns);

  void filter(const ast::Node& condition, const ExpressionBinder& binder);

  /// These two are for putting a step on top. Nothing that was bound before counts afterwards.
  Plan take() { return std::move(plan_); }
  void reset(Plan plan);

 private:
  Expr join(const ast::Node& node, const ExpressionBinder& binder);
  Expr join_row(const ast::Node& node, const BoundQuery& subquery, const ExpressionBinder& binder);
  void filter_by(std::span<const ast::Node* const> conditions, const ExpressionBinder& binder);
  AggregateCall bind_window_call(const ast::Node& call, const ExpressionBinder& binder) const;
  void note_requirements(const ast::Node& condition);
  /// Without what has been added.
  Plan copy_base(TextPosition position);

  BindContext& context_;
  Plan plan_;
  std::size_t base_width_ = plan_.fields.size();
  const Scope& scope_;
  const SubqueryBinder& subqueries_;
  std::map<const ast::Node*, Expr> bound_;  // Aliases and BETWEEN bind a node several times.
  std::set<const ast::Node*> required_;     // Conditions for which NULL is as good as FALSE.
};

/// NULL is below every value, unless the item says otherwise.
SortKey sort_key_of(const ast::OrderItem& item, std::size_t column);

}  // namespace ogham
