#include "sql/correlation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "plan/builder.h"

namespace ogham {
namespace {

using ast::Node;

class OuterNames {
 public:
  OuterNames(const Scope& own, const Scope& outer) : own_(own), outer_(outer) {}

  /// Where each is first named, by its place in the outer scope.
  std::map<std::size_t, TextPosition> find(const ast::Select& select) && {
    for (const ast::SelectItem& item : select.items) search(item.expression);
    if (select.where) search(*select.where);
    aliased_ = select.items;
    if (select.having) search(*select.having);
    if (select.group_by) {
      for (const Node& key : select.group_by->keys) search(key);
    }
    return std::move(found_);
  }

 private:
  void search(const Node& node) {
    ast::for_each_part(node, [this](const Node& part) { search(part); });
    if (node.kind != Node::Kind::kName || own_.find(node)) return;
    const bool is_alias = std::ranges::contains(aliased_, node.name, &ast::SelectItem::alias);
    if (node.qualifier.empty() && is_alias) return;
    if (const auto place = outer_.find(node)) found_.try_emplace(*place, node.position);
  }

  const Scope& own_;
  const Scope& outer_;
  std::span<const ast::SelectItem> aliased_;
  std::map<std::size_t, TextPosition> found_;
};

}  // namespace

std::vector<Expr> add_outer_columns(Relation& from, const ast::Select& select,
                                    const OuterQuery& outer) {
  std::vector<Expr> values;
  std::vector<Scope::Column> columns;
  for (const auto& [place, position] : OuterNames(from.scope, outer.scope).find(select)) {
    Scope::Column& column = columns.emplace_back(outer.scope.columns[place]);
    column.field = from.plan.fields.size() + values.size();
    column.is_outer = true;
    column.needs_qualifier |=
        std::ranges::contains(from.scope.columns, column.name, &Scope::Column::name);
    values.push_back(outer.binder.bind(outer.scope.node_of(place, position)));
  }
  if (values.empty()) return values;
  from.scope.columns.append_range(columns);
  from.outer_rows = with_aggregate(outer.rows(), {.keys = values});
  from.plan = make_join(std::move(from.plan), *from.outer_rows, {});
  return values;
}

void adopt_outer_columns(Relation& from, const std::vector<Expr>& values, const OuterQuery& outer) {
  const std::size_t width = from.plan.fields.size();
  for (std::size_t field = width - values.size(); field < width; ++field) {
    from.scope.columns.push_back({.field = field, .needs_qualifier = true, .is_outer = true});
  }
  from.outer_rows = with_aggregate(outer.rows(), {.keys = values});
}

}  // namespace ogham
