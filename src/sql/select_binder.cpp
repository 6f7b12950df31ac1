#include "sql/select_binder.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "expr/conversion.h"
#include "plan/builder.h"
#include "plan/subqueries.h"
#include "sql/errors.h"
#include "sql/grouping.h"
#include "sql/growing_plan.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

std::uint64_t bind_row_count(BindContext& context, const Node& node, std::string_view clause) {
  const Scope no_columns;
  const Expr count = ExpressionBinder(context, no_columns, {}, clause).bind(node);
  std::optional<std::int64_t> rows;
  if (const auto* whole = std::get_if<std::int64_t>(&count.value)) rows = *whole;
  if (const auto* text = std::get_if<std::string>(&count.value)) rows = parse_whole_number(*text);
  if (rows < 0) fail_at(node.position, "{} takes a whole number, 0 or more.", clause);
  return *rows;
}

/// Builds, in order: WHERE, GROUP BY, HAVING, windows, the outputs, DISTINCT, ORDER BY and LIMIT.
class SelectBinder {
 public:
  SelectBinder(BindContext& context, Relation from, const ast::Select& select,
               const ast::Query& query, const SubqueryBinder& bind_subquery)
      : context_(context),
        select_(select),
        query_(query),
        scope_(std::move(from.scope)),
        fields_(from.plan.fields),
        outer_rows_(std::move(from.outer_rows)),
        rows_(context, std::move(from.plan), scope_, bind_subquery) {}

  Plan bind() && {
    if (select_.where) rows_.filter(*select_.where, binder("WHERE"));
    list_outputs();
    list_outer_columns();
    if (is_grouped()) group();
    if (select_.having) rows_.filter(*select_.having, late_binder("HAVING", kWithAliases));

    for (const Node* output : outputs_) columns_.push_back(late_binder("").bind(*output));
    for (const Node& outer : outer_columns_) columns_.push_back(late_binder("").bind(outer));
    const std::size_t width = columns_.size();
    SortStep sort;
    for (const ast::OrderItem& item : query_.order_by) sort.keys.push_back(bind_sort_key(item));

    Plan plan = sort_and_limit(project(), std::move(sort));
    if (plan.fields.size() == width) return plan;
    std::vector<Expr> kept = first_columns(plan, width);
    std::vector<std::string> names = names_of(std::span(plan.fields).first(width));
    return with_projection(std::move(plan), std::move(kept), std::move(names));
  }

 private:
  static constexpr bool kWithAliases = true;

  /// For the rows of the FROM clause.
  ExpressionBinder binder(std::string_view clause) {
    return {context_, scope_, fields_, clause,
            std::bind_front(&GrowingPlan::bind_subquery, &rows_)};
  }

  /// For what comes after any grouping. Without the name of a clause, it takes windows.
  ExpressionBinder late_binder(std::string_view clause, bool knows_aliases = false) {
    const auto first_say = [=, this](const Node& node,
                                     const ExpressionBinder& own) -> std::optional<Expr> {
      if (const auto output = knows_aliases ? find_output(node) : std::nullopt) {
        return late_binder(clause).bind(*outputs_[*output]);
      }
      if (node.window && clause.empty()) {
        return rows_.bind_window(node, late_binder("another window function"), outer_columns_);
      }
      if (std::optional<Expr> grouped = grouping_ ? grouping_->bind(node) : std::nullopt) {
        return grouped;
      }
      return rows_.bind_subquery(node, own);
    };
    return {context_, scope_, fields_, clause, first_say};
  }

  void list_outer_columns() {
    for (std::size_t place = 0; place < scope_.columns.size(); ++place) {
      if (scope_.columns[place].is_outer) outer_columns_.push_back(scope_.node_of(place));
    }
  }

  void list_outputs() {
    for (const ast::SelectItem& item : select_.items) {
      const Node& node = item.expression;
      if (node.kind != Kind::kStar) {
        const bool named = node.kind == Kind::kName;
        names_.push_back(
            item.alias.value_or(named ? node.name : "EXPR$" + std::to_string(names_.size())));
        outputs_.push_back(&node);
        continue;
      }
      for (Node& column : scope_.expand(node)) {
        context_.spend(1, node.position);
        names_.push_back(unused_name(column.name));
        outputs_.push_back(&starred_.emplace_back(std::move(column)));
      }
    }
  }

  // A star over a join would repeat names, and a result as objects would then lose columns.
  std::string unused_name(const std::string& name) const {
    std::string unused = name;
    for (int suffix = 0; std::ranges::contains(names_, unused); ++suffix) {
      unused = name + std::to_string(suffix);
    }
    return unused;
  }

  std::optional<std::size_t> find_output(const Node& node) {
    if (node.kind != Kind::kName || !node.qualifier.empty()) return std::nullopt;
    std::optional<std::size_t> found;
    for (std::size_t place = 0; place < names_.size(); ++place) {
      if (names_[place] != node.name) continue;
      if (found && !binder("").is_same(*outputs_[*found], *outputs_[place])) {
        fail_at(node.position, "More than one output is named \"{}\". Rename one with AS.",
                node.name);
      }
      found = found.value_or(place);
    }
    return found;
  }

  std::optional<std::size_t> find_ordinal(const Node& node, std::string_view clause) const {
    if (node.kind != Kind::kLiteral || node.type != kLongType) return std::nullopt;
    const auto ordinal = std::get<std::int64_t>(node.value);
    if (ordinal < 1 || ordinal > std::ssize(outputs_)) {
      fail_at(node.position, "{} {} names no output: they are numbered from 1 to {}.", clause,
              ordinal, outputs_.size());
    }
    return ordinal - 1;
  }

  bool is_grouped() const {
    return select_.group_by || select_.having ||
           std::ranges::any_of(outputs_, [](const Node* node) { return has_aggregate(*node); }) ||
           std::ranges::any_of(query_.order_by, has_aggregate, &ast::OrderItem::expression);
  }

  void group() {
    Grouping& grouping = grouping_.emplace(scope_, binder("GROUP BY"), binder("another aggregate"));
    // A subquery is computed for all the values of the outer query at once.
    for (const Node& outer : outer_columns_) grouping.add_key(outer);
    if (select_.group_by) add_keys(*select_.group_by, grouping);
    for (const Node* output : outputs_) grouping.add_aggregates(*output);
    if (select_.having) grouping.add_aggregates(*select_.having);
    for (const ast::OrderItem& item : query_.order_by) grouping.add_aggregates(item.expression);

    Plan groups = with_aggregate(rows_.take(), grouping.step());
    if (outer_rows_ && (!select_.group_by || select_.group_by->keys.empty())) {
      groups = with_empty_groups(std::move(groups), *std::move(outer_rows_));
    }
    rows_.reset(std::move(groups));
  }

  void add_keys(const ast::GroupBy& group_by, Grouping& grouping) {
    std::vector<std::uint32_t> places;
    for (const Node& key : group_by.keys) {
      std::optional<std::size_t> output = find_ordinal(key, "GROUP BY");
      if (key.kind == Kind::kName && !scope_.find(key)) output = find_output(key);
      places.push_back(grouping.add_key(output ? *outputs_[*output] : key));
    }
    if (outer_rows_ && !group_by.sets.empty()) {
      refuse(query_.position, "grouping sets in a subquery that reads the outer query's columns");
    }
    for (std::vector<std::uint32_t> set : group_by.sets) {
      for (std::uint32_t& key : set) key = places[key];
      grouping.add_set(std::move(set));
    }
  }

  SortKey bind_sort_key(const ast::OrderItem& item) {
    const Node& node = item.expression;
    std::optional<std::size_t> column = find_ordinal(node, "ORDER BY");
    if (!column) column = find_output(node);
    if (!column) column = find_or_add(columns_, late_binder("", kWithAliases).bind(node));
    if (select_.distinct && *column >= outputs_.size()) {
      fail_at(node.position, "With SELECT DISTINCT, ORDER BY can only use what is selected.");
    }
    SortKey key = sort_key_of(item, *column);
    if (!item.nulls_first &&
        is_inverted_top_n(key, *column < outputs_.size() ? *outputs_[*column] : node))
      key.nulls_first = !key.nulls_first;
    return key;
  }

  /// Druid runs the first few groups of one key on its topN engine. That sorts aggregates downwards
  /// and keys upwards, and when it is asked for the opposite it leaves NULL where it was.
  bool is_inverted_top_n(SortKey key, const Node& written) const {
    if (!grouping_ || select_.having || query_.order_by.size() != 1) return false;
    const AggregateStep& step = grouping_->step();
    if (step.keys.size() != 1 || !step.keys[0].type.is_scalar() || !step.sets.empty()) return false;
    const Expr& sorted = columns_[key.column];
    if (!query_.limit || query_.offset) return false;
    if (sorted == make_column(0, sorted.type))
      return key.descending && context_.options.top_n.by_key;

    const auto is_aggregate = [&step](std::uint32_t column) {
      return column >= 1 && column <= step.aggregates.size();
    };
    if (!sorted.type.is_numeric() || !std::ranges::all_of(columns_of(sorted), is_aggregate))
      return false;
    // A value with its time is never NULL there.
    const bool is_timed = written.kind == Kind::kCall && (written.name.starts_with("EARLIEST") ||
                                                          written.name.starts_with("LATEST"));
    return !key.descending && !is_timed && context_.options.top_n.by_aggregate;
  }

  // The outputs, the outer query's columns, then what only ORDER BY needs.
  Plan project() {
    Plan plan = rows_.take();
    std::vector<std::string> names = names_;
    while (names.size() < columns_.size()) names.push_back("EXPR$" + std::to_string(names.size()));
    if (select_.distinct) {
      // Grouping by one column twice would pair up the values of a multi-value row.
      AggregateStep distinct;
      for (Expr& column : columns_) {
        const Type type = column.type;
        column = make_column(find_or_add(distinct.keys, std::move(column)), type);
      }
      plan = with_aggregate(std::move(plan), std::move(distinct));
    }
    return with_projection(std::move(plan), columns_, std::move(names));
  }

  Plan sort_and_limit(Plan plan, SortStep sort) {
    std::optional<LimitStep> limit;
    if (query_.limit || query_.offset) limit.emplace();
    if (query_.limit) limit->count = bind_row_count(context_, *query_.limit, "LIMIT");
    if (query_.offset) limit->offset = bind_row_count(context_, *query_.offset, "OFFSET");
    if (!outer_columns_.empty()) {
      if (!limit) return plan;
      const std::vector<Expr> columns =
          first_columns(plan, outputs_.size() + outer_columns_.size());
      return with_limit_for_each(std::move(plan), std::span(columns).subspan(outputs_.size()), sort,
                                 *limit);
    }
    if (!sort.keys.empty()) plan = with_sort(std::move(plan), std::move(sort));
    return limit ? with_limit(std::move(plan), *limit) : std::move(plan);
  }

  BindContext& context_;
  const ast::Select& select_;
  const ast::Query& query_;
  Scope scope_;
  std::vector<Field> fields_;  // Of the FROM clause.
  std::optional<Plan> outer_rows_;
  GrowingPlan rows_;
  std::optional<Grouping> grouping_;

  std::vector<Node> outer_columns_;
  std::deque<Node> starred_;
  std::vector<const Node*> outputs_;
  std::vector<std::string> names_;
  std::vector<Expr> columns_;
};

}  // namespace

Plan bind_select(BindContext& context, Relation from, const ast::Select& select,
                 const ast::Query& query, const SubqueryBinder& bind_subquery) {
  return SelectBinder(context, std::move(from), select, query, bind_subquery).bind();
}

}  // namespace ogham
