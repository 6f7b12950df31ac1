#include <utility>

#include "plan/builder.h"
#include "plan/estimate.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

Plan swap_inputs(Plan plan) {
  const std::size_t left_width = plan.inputs[0].fields.size();
  const std::size_t right_width = plan.inputs[1].fields.size();
  const auto new_place = [=](std::uint32_t column) -> std::uint32_t {
    return column < left_width ? column + right_width : column - left_width;
  };
  JoinStep join = std::get<JoinStep>(std::move(plan.step));
  std::swap(join.left_keys, join.right_keys);
  if (join.condition) renumber(*join.condition, new_place);
  if (join.kind == JoinKind::kRight) {
    join.kind = JoinKind::kLeft;
  } else if (join.kind == JoinKind::kLeft) {
    join.kind = JoinKind::kRight;
  }

  std::vector<Expr> columns;
  std::vector<std::string> names;
  for (Field& field : plan.fields) {
    columns.push_back(make_column(new_place(columns.size()), field.type));
    names.push_back(std::move(field.name));
  }
  Plan swapped = make_join(std::move(plan.inputs[1]), std::move(plan.inputs[0]), std::move(join));
  return with_projection(std::move(swapped), std::move(columns), std::move(names));
}

}  // namespace

Plan order_join_inputs(Plan plan) {
  for (Plan& input : plan.inputs) input = order_join_inputs(std::move(input));
  if (!std::holds_alternative<JoinStep>(plan.step)) return plan;
  if (estimate_rows(plan.inputs[0]) >= estimate_rows(plan.inputs[1])) return plan;
  return swap_inputs(std::move(plan));
}

}  // namespace ogham
