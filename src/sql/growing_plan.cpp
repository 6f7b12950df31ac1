#include "sql/growing_plan.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text_cursor.h"
#include "expr/function.h"
#include "plan/builder.h"
#include "plan/sharing.h"
#include "sql/errors.h"
#include "sql/unknown_function.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

// Steps stand for their expressions too, which are not worth counting.
std::size_t count_terms(const Plan& plan) {
  constexpr std::size_t kTermsPerStep = 100;
  std::size_t terms = kTermsPerStep + plan.fields.size();
  for (const Plan& input : plan.inputs) terms += count_terms(input);
  return terms;
}

bool has_query(const Node& node) {
  bool found = node.query != nullptr;
  ast::for_each_part(node, [&found](const Node& part) { found = found || has_query(part); });
  return found;
}

void list_conjuncts(const Node& condition, std::vector<const Node*>& conjuncts) {
  if (condition.kind != Kind::kOperator || condition.name != functions::kAnd) {
    conjuncts.push_back(&condition);
    return;
  }
  for (const Node& part : condition.args) list_conjuncts(part, conjuncts);
}

bool sort_alike(const WindowStep& a, const WindowStep& b) {
  return a.keys == b.keys && a.order == b.order && a.partition_keys == b.partition_keys;
}

}  // namespace

SortKey sort_key_of(const ast::OrderItem& item, std::size_t column) {
  return {.column = static_cast<std::uint32_t>(column),
          .descending = item.descending,
          .nulls_first = item.nulls_first.value_or(!item.descending)};
}

std::optional<Expr> GrowingPlan::bind_subquery(const Node& node, const ExpressionBinder& binder) {
  if (!node.query) return std::nullopt;
  if (!bound_.contains(&node)) {
    context_.count_table(node.position);
    bound_.emplace(&node, located(node.position, [&] { return join(node, binder); }));
  }
  return bound_.at(&node);
}

Expr GrowingPlan::join(const Node& node, const ExpressionBinder& binder) {
  BoundQuery subquery = subqueries_(*node.query, {.scope = scope_, .binder = binder, .rows = [&] {
                                                    return copy_base(node.position);
                                                  }});
  const bool is_required = required_.contains(&node);
  if (node.kind == Kind::kExists) {
    Expr found = join_existence(plan_, std::move(subquery));
    return is_required ? found : make_call(functions::kIsTrue, kBooleanType, std::move(found));
  }
  if (node.kind == Kind::kInSubquery && node.args[0].kind == Kind::kRow) {
    return join_row(node, subquery, binder);
  }
  if (subquery.outputs() != 1) {
    fail_at(node.position, "This subquery must select one column, but selects {}.",
            subquery.outputs());
  }
  if (node.kind == Kind::kSubquery) return join_value(plan_, std::move(subquery));
  share_uncertain_steps(subquery.plan, ++context_.origins);
  context_.spend(count_terms(subquery.plan), node.position);
  return join_membership(plan_, binder.bind(node.args[0]), std::move(subquery), !is_required,
                         context_.options.time_zone);
}

Expr GrowingPlan::join_row(const Node& node, const BoundQuery& subquery,
                           const ExpressionBinder& binder) {
  const std::vector<Node>& row = node.args[0].args;
  if (subquery.outputs() != row.size()) {
    fail_at(node.position, "This subquery must select {} columns, but selects {}.", row.size(),
            subquery.outputs());
  }
  if (!required_.contains(&node)) {
    refuse(node.position, "(a, b) IN (query) under NOT or as a value; use EXISTS");
  }
  std::vector<Expr> values;
  values.reserve(row.size());
  for (const Node& value : row) values.push_back(binder.bind(value));
  return join_row_membership(plan_, std::move(values), subquery, context_.options.time_zone);
}

Expr GrowingPlan::bind_window(const Node& call, const ExpressionBinder& binder,
                              std::span<const Node> outer_columns) {
  if (const auto known = bound_.find(&call); known != bound_.end()) return known->second;
  const ast::Window& window = *call.window;
  WindowStep step;
  for (const Node& key : outer_columns) step.add_key(binder.bind(key), {});
  for (const Node& key : window.partition_by) step.add_key(binder.bind(key), {});
  step.partition_keys = step.keys.size();
  for (const ast::OrderItem& item : window.order_by) {
    step.add_key(binder.bind(item.expression), sort_key_of(item, 0));
  }
  step.calls.push_back(
      {.call = bind_window_call(call, binder), .frame = window.frame.value_or(WindowFrame())});

  const auto* last = std::get_if<WindowStep>(&plan_.step);
  if (last != nullptr && sort_alike(*last, step)) {
    step.calls.insert_range(step.calls.begin(), last->calls);
    plan_ = Plan(std::move(plan_.inputs[0]));
  } else {
    context_.count_table(call.position);
  }
  context_.spend(step.calls.size(), call.position);
  plan_ = with_window(std::move(plan_), std::move(step));
  return bound_[&call] = make_column(plan_.fields.size() - 1, plan_.fields.back().type);
}

AggregateCall GrowingPlan::bind_window_call(const Node& call,
                                            const ExpressionBinder& binder) const {
  const std::string name = call.kind == Kind::kCall ? ascii_lower(call.name) : "";
  if (find_aggregate(name) != nullptr) return binder.bind_aggregate(call);
  const WindowFunction* function = find_window_function(name);
  if (function == nullptr) {
    if (!name.empty() && FunctionRegistry::instance().find_sql(call.name) == nullptr) {
      fail_unknown_function(call);
    }
    fail_at(call.position, "Only an aggregate or a window function can have OVER.");
  }
  if (call.distinct || call.filter) {
    fail_at(call.position, "Only an aggregate can have DISTINCT or FILTER.");
  }
  std::vector<Expr> args;
  args.reserve(call.args.size());
  for (const Node& arg : call.args) args.push_back(binder.bind(arg));
  return located(call.position, [&] {
    return resolve_window_function(*function, std::move(args), context_.options.time_zone);
  });
}

void GrowingPlan::filter(const Node& condition, const ExpressionBinder& binder) {
  // The plain conditions go first, as a correlated subquery runs for all the rows that reach it.
  std::vector<const Node*> conjuncts;
  list_conjuncts(condition, conjuncts);
  const auto with_queries = std::ranges::stable_partition(
      conjuncts, std::not_fn(has_query), [](const Node* node) -> const Node& { return *node; });
  filter_by({conjuncts.begin(), with_queries.begin()}, binder);
  filter_by(with_queries, binder);
}

void GrowingPlan::filter_by(std::span<const Node* const> conditions,
                            const ExpressionBinder& binder) {
  if (conditions.empty()) return;
  std::vector<Expr> bound;
  for (const Node* condition : conditions) {
    note_requirements(*condition);
    bound.push_back(binder.bind_as(*condition, kBooleanType));
  }
  reset(with_filter(take(), make_conjunction(std::move(bound))));
}

void GrowingPlan::note_requirements(const Node& condition) {
  required_.insert(&condition);
  const bool connects = condition.name == functions::kAnd || condition.name == functions::kOr;
  if (condition.kind != Kind::kOperator || !connects) return;
  for (const Node& part : condition.args) note_requirements(part);
}

void GrowingPlan::reset(Plan plan) {
  plan_ = std::move(plan);
  base_width_ = plan_.fields.size();
  bound_.clear();
  required_.clear();
}

Plan GrowingPlan::copy_base(TextPosition position) {
  Plan* base = &plan_;
  while (base->fields.size() > base_width_) base = base->inputs.data();
  share_uncertain_steps(*base, ++context_.origins);
  context_.spend(count_terms(*base), position);
  return *base;
}

}  // namespace ogham
