#include "exec/probe_join.h"

#include <algorithm>
#include <utility>

#include "exec/operators/join_index.h"
#include "plan/builder.h"
#include "plan/optimiser.h"
#include "plan/split.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

constexpr std::size_t kTravellingBytesMax = std::size_t{32}
                                            << 20;  // Well within a request's limit.

bool are_distinct(const Batch& keys) {
  std::vector<Type> types(keys.columns.size());
  std::ranges::transform(keys.columns, types.begin(), &Vector::type);
  KeyTable table(std::move(types));
  std::vector<std::uint32_t> numbers(keys.rows);
  table.insert(keys.columns, numbers);
  return table.size() == keys.rows;
}

bool has_at_most_one_row(const Plan& plan) {
  if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    return aggregate->keys.empty() && aggregate->sets.empty();
  }
  if (const auto* values = std::get_if<ValuesStep>(&plan.step)) return values->rows.rows <= 1;
  const bool adds_no_rows = std::holds_alternative<ProjectStep>(plan.step) ||
                            std::holds_alternative<FilterStep>(plan.step);
  return adds_no_rows && has_at_most_one_row(plan.inputs[0]);
}

Plan with_constants(const Plan& join, const Batch& row) {
  const Plan& left = join.inputs[0];
  std::vector<Expr> columns = first_columns(left, left.fields.size());
  for (const Vector& column : row.columns) {
    columns.push_back(make_literal(column.value_at(0), column.type()));
  }
  Plan plan = with_projection(left, std::move(columns), names_of(join.fields));
  const std::optional<Expr>& condition = std::get<JoinStep>(join.step).condition;
  return condition ? optimise(with_filter(std::move(plan), *condition)) : plan;
}

}  // namespace

bool may_become_probes(const Plan& join) {
  const auto& step = std::get<JoinStep>(join.step);
  if (step.left_keys.empty()) {
    return step.kind == JoinKind::kInner && has_at_most_one_row(join.inputs[1]);
  }
  const bool keeps_rows_apart =
      step.kind == JoinKind::kInner || (step.kind == JoinKind::kLeft && !step.condition);
  return keeps_rows_apart && fuse_scan(join.inputs[0]).has_value();
}

std::optional<Plan> as_probes(const Plan& join, const Batch& right) {
  if (right.rows > kTravellingRowsMax || right.memory_bytes() > kTravellingBytesMax ||
      std::ranges::any_of(right.columns, &Vector::is_multi_value)) {
    return std::nullopt;
  }
  const auto& step = std::get<JoinStep>(join.step);
  if (step.left_keys.empty()) {
    return right.rows == 1 ? std::optional(with_constants(join, right)) : std::nullopt;
  }
  const JoinKeys keys = evaluate_join_keys(
      std::vector<Evaluator>(step.right_keys.begin(), step.right_keys.end()), right);
  if (!are_distinct(keys.values)) return std::nullopt;

  auto table = std::make_shared<Batch>(keys.values);
  table->columns.append_range(right.take(Rows::list(keys.rows)).columns);
  const auto probe = [&](std::size_t column, std::string name) {
    return Expr{.kind = Expr::Kind::kProbe,
                .type = table->columns[column].type(),
                .column = static_cast<std::uint32_t>(column),
                .function = std::move(name),
                .args = step.left_keys,
                .table = table};
  };

  Plan plan = join.inputs[0];
  const std::size_t left_width = plan.fields.size();
  if (step.kind == JoinKind::kInner) {
    Expr is_missing = make_call(functions::kIsNull, kBooleanType, probe(0, "key"));
    plan = with_filter(std::move(plan),
                       make_call(functions::kNot, kBooleanType, std::move(is_missing)));
  }
  std::vector<Expr> columns = first_columns(plan, left_width);
  for (std::size_t column = left_width; column < join.fields.size(); ++column) {
    columns.push_back(
        probe(step.left_keys.size() + (column - left_width), join.fields[column].name));
  }
  plan = with_projection(std::move(plan), std::move(columns), names_of(join.fields));
  if (step.condition) plan = with_filter(std::move(plan), *step.condition);
  return plan;
}

}  // namespace ogham
