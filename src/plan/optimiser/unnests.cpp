#include <algorithm>
#include <utility>

#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "plan/builder.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

bool reads(const Expr& expr, std::uint32_t column) {
  return std::ranges::contains(columns_of(expr), column);
}

/// The place of the element among the keys, if that is all that the step wants of it.
std::optional<std::uint32_t> place_as_key(Plan::Step& step, const Expr& element) {
  const auto& aggregate = std::get<AggregateStep>(step);
  int uses = 0;
  for_each_expression(step, [&](Expr& expr) { uses += reads(expr, element.column) ? 1 : 0; });
  const auto key = std::ranges::find(aggregate.keys, element);
  if (uses != 1 || key == aggregate.keys.end() || !aggregate.sets.empty()) return std::nullopt;
  return key - aggregate.keys.begin();
}

/// Whether the elements come back unchanged from the values of a multi-value string.
bool survive_as_text(Type element) {
  return element == kStringType || element == kLongType || element == kDoubleType;
}

Plan with_values_as_key(Plan aggregate, Plan unnest, std::uint32_t key) {
  Expr array = std::move(std::get<UnnestStep>(unnest.step).array);
  Plan rows = std::move(unnest.inputs[0]);
  if (array.type.is_array()) {
    rows = with_filter(std::move(rows),
                       make_comparison(Comparison::kGreater, resolve_call("array_length", {array}),
                                       make_literal(std::int64_t{0}, kLongType)));
  }
  std::get<AggregateStep>(aggregate.step).keys[key] =
      convert(resolve_call(functions::kArrayToMv, arguments(std::move(array))),
              unnest.fields.back().type, {});
  aggregate.inputs[0] = std::move(rows);
  return aggregate;
}

}  // namespace

Plan group_instead_of_unnesting(Plan plan) {
  for (Plan& input : plan.inputs) input = group_instead_of_unnesting(std::move(input));
  if (!std::holds_alternative<AggregateStep>(plan.step)) return plan;
  const auto* filter = std::get_if<FilterStep>(&plan.inputs[0].step);
  Plan& unnest = filter == nullptr ? plan.inputs[0] : plan.inputs[0].inputs[0];
  if (!std::holds_alternative<UnnestStep>(unnest.step)) return plan;

  const Expr element = make_column(unnest.fields.size() - 1, unnest.fields.back().type);
  const std::optional<std::uint32_t> key = place_as_key(plan.step, element);
  if (!key || !survive_as_text(element.type)) return plan;
  std::optional<Expr> condition;
  if (filter != nullptr) {
    if (columns_of(filter->condition) != std::vector{element.column}) return plan;
    condition = filter->condition;
    renumber(*condition, [&key](std::uint32_t /*column*/) { return *key; });
  }
  Plan unnested = std::move(unnest);
  plan = with_values_as_key(std::move(plan), std::move(unnested), *key);
  return condition ? with_filter(std::move(plan), *std::move(condition)) : std::move(plan);
}

}  // namespace ogham
