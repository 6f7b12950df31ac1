#include "plan/optimiser.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "plan/builder.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

template <typename Step>
bool is(const Plan& plan) {
  return std::holds_alternative<Step>(plan.step);
}

void skip_input(Plan& plan) {
  plan.inputs[0] = Plan(std::move(plan.inputs[0].inputs[0]));
}

void merge_projections(Plan& plan) {
  auto* outer = std::get_if<ProjectStep>(&plan.step);
  if (outer == nullptr || !is<ProjectStep>(plan.inputs[0])) return;
  const std::vector<Expr>& inner = std::get<ProjectStep>(plan.inputs[0].step).columns;
  for (Expr& column : outer->columns) column = substitute(std::move(column), inner);
  skip_input(plan);
}

// A limit right above its sort lets the sort keep only the first rows.
void lower_limit(Plan& plan) {
  if (!is<LimitStep>(plan) || !is<ProjectStep>(plan.inputs[0])) return;
  if (!is<SortStep>(plan.inputs[0].inputs[0])) return;
  Plan projection = std::move(plan.inputs[0]);
  projection.inputs[0] =
      with_limit(std::move(projection.inputs[0]), std::get<LimitStep>(plan.step));
  plan = std::move(projection);
}

void count_shared_steps(const Plan& plan, std::map<SharedStep, int>& uses) {
  if (const auto* shared = std::get_if<SharedStep>(&plan.step)) ++uses[*shared];
  for (const Plan& input : plan.inputs) count_shared_steps(input, uses);
}

// Sharing keeps conditions and pruning out, which is worth it only for a step with a twin.
void unshare_lone_steps(Plan& plan, const std::map<SharedStep, int>& uses) {
  for (Plan& input : plan.inputs) unshare_lone_steps(input, uses);
  const auto* shared = std::get_if<SharedStep>(&plan.step);
  if (shared != nullptr && uses.at(*shared) == 1) plan = Plan(std::move(plan.inputs[0]));
}

void tidy(Plan& plan) {
  for (Plan& input : plan.inputs) tidy(input);
  merge_projections(plan);
  // Conditions were simplified as they were pushed down.
  if (is<ProjectStep>(plan) || is<AggregateStep>(plan)) {
    for_each_expression(plan.step, [](Expr& expr) { expr = simplify(std::move(expr)); });
  }
  lower_limit(plan);
}

}  // namespace

void for_each_expression(Plan::Step& step, const std::function<void(Expr&)>& visit) {
  if (auto* filter = std::get_if<FilterStep>(&step)) visit(filter->condition);
  if (auto* project = std::get_if<ProjectStep>(&step))
    std::ranges::for_each(project->columns, visit);
  if (auto* unnest = std::get_if<UnnestStep>(&step)) visit(unnest->array);
  const auto visit_call = [&visit](AggregateCall& call) {
    std::ranges::for_each(call.args, visit);
    if (call.filter) visit(*call.filter);
  };
  if (auto* aggregate = std::get_if<AggregateStep>(&step)) {
    std::ranges::for_each(aggregate->keys, visit);
    std::ranges::for_each(aggregate->aggregates, visit_call);
  }
  if (auto* window = std::get_if<WindowStep>(&step)) {
    std::ranges::for_each(window->keys, visit);
    std::ranges::for_each(window->calls, visit_call, &WindowCall::call);
  }
}

void renumber(Expr& expr, const std::function<std::uint32_t(std::uint32_t)>& number_of) {
  if (expr.is_column()) expr.column = number_of(expr.column);
  for (Expr& arg : expr.args) renumber(arg, number_of);
}

Plan optimise(Plan plan) {
  check_expression_growth(plan);
  std::map<SharedStep, int> uses;
  count_shared_steps(plan, uses);
  unshare_lone_steps(plan, uses);
  plan = push_down_filters(avoid_cross_joins(std::move(plan)));
  plan = group_instead_of_unnesting(std::move(plan));
  plan = prune_columns(order_join_inputs(std::move(plan)));
  tidy(plan);
  return plan;
}

}  // namespace ogham
