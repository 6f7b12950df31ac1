#include "sql/select_binder.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "expr/conversion.h"
#include "plan/builder.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

bool has_aggregate(const Node& node) {
  return is_aggregate_call(node) || std::ranges::any_of(node.args, has_aggregate);
}

template <typename T>
std::size_t find_or_add(std::vector<T>& items, T item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(std::move(item));
  return place;
}

std::uint64_t bind_row_count(BindContext& context, const Node& node, std::string_view clause) {
  const Scope no_columns;
  const Expr count = ExpressionBinder(context, no_columns, {}, clause).bind(node);
  std::optional<std::int64_t> rows;
  if (const auto* whole = std::get_if<std::int64_t>(&count.value)) rows = *whole;
  if (const auto* text = std::get_if<std::string>(&count.value)) rows = parse_whole_number(*text);
  if (rows < 0) fail_at(node.position, "{} takes a whole number, 0 or more.", clause);
  return *rows;
}

/// Builds, in order: WHERE, GROUP BY, HAVING, the outputs, DISTINCT, ORDER BY and LIMIT.
class SelectBinder {
 public:
  SelectBinder(BindContext& context, Relation from, const ast::Select& select,
               const ast::Query& query)
      : context_(context),
        select_(select),
        query_(query),
        plan_(std::move(from.plan)),
        scope_(std::move(from.scope)),
        fields_(plan_.fields) {}

  Plan bind() && {
    if (select_.where) {
      plan_ = with_filter(std::move(plan_), binder("WHERE").bind_as(*select_.where, kBooleanType));
    }
    list_outputs();
    if (select_.group_by) bind_keys(*select_.group_by);
    grouped_ =
        select_.group_by || select_.having ||
        std::ranges::any_of(outputs_, [](const Node* node) { return has_aggregate(*node); }) ||
        std::ranges::any_of(query_.order_by, has_aggregate, &ast::OrderItem::expression);

    for (const Node* output : outputs_) columns_.push_back(bind_output(*output));
    std::optional<Expr> having;
    if (select_.having) having = alias_binder().bind_as(*select_.having, kBooleanType);
    SortStep sort;
    for (const ast::OrderItem& item : query_.order_by) sort.keys.push_back(bind_sort_key(item));

    if (grouped_) plan_ = with_aggregate(std::move(plan_), std::move(grouping_));
    if (having) plan_ = with_filter(std::move(plan_), *std::move(having));
    project();
    if (!sort.keys.empty()) plan_ = with_sort(std::move(plan_), std::move(sort));
    limit();
    if (plan_.fields.size() > outputs_.size()) {
      plan_ = with_projection(std::move(plan_), output_columns(), names_);
    }
    return std::move(plan_);
  }

 private:
  ExpressionBinder binder(std::string_view clause,
                          ExpressionBinder::Override first_say = {}) const {
    return {context_, scope_, fields_, clause, std::move(first_say)};
  }

  // HAVING and ORDER BY know the outputs by their names too.
  ExpressionBinder alias_binder() {
    return binder("", [this](const Node& node) -> std::optional<Expr> {
      if (const auto output = find_output(node)) return bind_output(*outputs_[*output]);
      return bind_grouped(node);
    });
  }

  Expr bind_output(const Node& node) {
    return binder("", [this](const Node& part) { return bind_grouped(part); }).bind(node);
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

  std::optional<std::size_t> find_output(const Node& node) const {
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

  void bind_keys(const std::vector<Node>& keys) {
    for (const Node& key : keys) {
      std::optional<std::size_t> output = find_ordinal(key, "GROUP BY");
      if (key.kind == Kind::kName && !scope_.find(key)) output = find_output(key);
      const Node& node = output ? *outputs_[*output] : key;
      keys_.emplace_back(&node, find_or_add(grouping_.keys, binder("GROUP BY").bind(node)));
    }
  }

  // What a node stands for once rows are grouped, unless its parts must settle that.
  std::optional<Expr> bind_grouped(const Node& node) {
    if (!grouped_ || node.kind == Kind::kLiteral || node.kind == Kind::kParameter)
      return std::nullopt;
    const ExpressionBinder inputs = binder("another aggregate");
    if (is_aggregate_call(node)) {
      const std::size_t place = find_or_add(grouping_.aggregates, inputs.bind_aggregate(node));
      return make_column(grouping_.keys.size() + place, grouping_.aggregates[place].type);
    }
    for (const auto& [key, place] : keys_) {
      if (!inputs.is_same(node, *key)) continue;
      const Expr& bound = grouping_.keys[place];
      return bound.is_literal() ? bound : make_column(place, bound.type);
    }
    if ((node.kind == Kind::kName || node.kind == Kind::kColumn) && scope_.find(node)) {
      fail_at(node.position,
              "The column \"{}\" is not grouped. Add it to GROUP BY, or put it in an aggregate "
              "such as MAX or ANY_VALUE.",
              node.name);
    }
    return std::nullopt;
  }

  SortKey bind_sort_key(const ast::OrderItem& item) {
    const Node& node = item.expression;
    std::optional<std::size_t> column = find_ordinal(node, "ORDER BY");
    if (!column) column = find_output(node);
    if (!column) column = find_or_add(columns_, alias_binder().bind(node));
    if (select_.distinct && *column >= outputs_.size()) {
      fail_at(node.position, "With SELECT DISTINCT, ORDER BY can only use what is selected.");
    }
    // NULL is below every value.
    return {.column = static_cast<std::uint32_t>(*column),
            .descending = item.descending,
            .nulls_first = item.nulls_first.value_or(!item.descending)};
  }

  // The outputs, then what only ORDER BY needs.
  void project() {
    std::vector<std::string> names = names_;
    while (names.size() < columns_.size()) names.push_back("EXPR$" + std::to_string(names.size()));
    if (select_.distinct) {
      // Grouping by one column twice would pair up the values of a multi-value row.
      AggregateStep distinct;
      for (Expr& column : columns_) {
        const Type type = column.type;
        column = make_column(find_or_add(distinct.keys, std::move(column)), type);
      }
      plan_ = with_aggregate(std::move(plan_), std::move(distinct));
    }
    plan_ = with_projection(std::move(plan_), columns_, std::move(names));
  }

  void limit() {
    if (!query_.limit && !query_.offset) return;
    LimitStep step;
    if (query_.limit) step.count = bind_row_count(context_, *query_.limit, "LIMIT");
    if (query_.offset) step.offset = bind_row_count(context_, *query_.offset, "OFFSET");
    plan_ = with_limit(std::move(plan_), step);
  }

  std::vector<Expr> output_columns() const {
    std::vector<Expr> columns;
    columns.reserve(outputs_.size());
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      columns.push_back(make_column(i, columns_[i].type));
    return columns;
  }

  BindContext& context_;
  const ast::Select& select_;
  const ast::Query& query_;
  Plan plan_;
  Scope scope_;
  std::vector<Field> fields_;  // Of the FROM clause.

  std::deque<Node> starred_;
  std::vector<const Node*> outputs_;
  std::vector<std::string> names_;
  std::vector<Expr> columns_;

  bool grouped_ = false;
  AggregateStep grouping_;
  std::vector<std::pair<const Node*, std::size_t>> keys_;  // Each with its place in grouping_.
};

}  // namespace

Plan bind_select(BindContext& context, Relation from, const ast::Select& select,
                 const ast::Query& query) {
  return SelectBinder(context, std::move(from), select, query).bind();
}

}  // namespace ogham
