#include <algorithm>
#include <iterator>
#include <utility>

#include "expr/comparison.h"
#include "expr/evaluator.h"
#include "plan/builder.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

using Conditions = std::vector<Expr>;

Plan push(Plan plan, Conditions conditions);

void add_conjuncts(Expr condition, Conditions& conditions) {
  std::ranges::move(split_conjunction(simplify(std::move(condition))),
                    std::back_inserter(conditions));
}

Plan filtered(Plan plan, Conditions conditions) {
  if (conditions.empty()) return plan;
  return with_filter(std::move(plan), make_conjunction(std::move(conditions)));
}

bool may_be_multi_value(const Expr& expr, const std::vector<bool>& inputs) {
  return expr.type != kBooleanType &&
         (makes_multi_value(expr) ||
          std::ranges::any_of(columns_of(expr),
                              [&](std::uint32_t column) { return inputs[column]; }));
}

// Whether each output column may have several values in a row.
std::vector<bool> multi_value_columns(const Plan& plan) {
  std::vector<bool> columns;
  if (plan.inputs.empty() || std::holds_alternative<AggregateStep>(plan.step)) {
    const bool scans = std::holds_alternative<ScanStep>(plan.step);
    for (const Field& field : plan.fields) columns.push_back(scans && field.type == kStringType);
    return columns;
  }
  if (!std::holds_alternative<UnionStep>(plan.step)) {
    for (const Plan& input : plan.inputs) columns.append_range(multi_value_columns(input));
  }
  if (std::holds_alternative<UnnestStep>(plan.step)) columns.push_back(false);
  const auto* project = std::get_if<ProjectStep>(&plan.step);
  if (project == nullptr) {
    // Nothing is known of a union's columns, or of those that a window adds.
    while (columns.size() < plan.fields.size()) {
      columns.push_back(plan.fields[columns.size()].type == kStringType);
    }
    return columns;
  }
  std::vector<bool> outputs;
  outputs.reserve(project->columns.size());
  for (const Expr& column : project->columns)
    outputs.push_back(may_be_multi_value(column, columns));
  return outputs;
}

// A condition on a multi-value key picks values after grouping, but whole rows before it.
Plan push_into_aggregate(Plan plan, Conditions conditions) {
  const auto& step = std::get<AggregateStep>(plan.step);
  const std::vector<Expr>& keys = step.keys;
  const auto multi_value =
      conditions.empty() ? std::vector<bool>() : multi_value_columns(plan.inputs[0]);
  const auto is_plain_key = [&](std::uint32_t column) {
    return column < keys.size() && !may_be_multi_value(keys[column], multi_value);
  };
  Conditions below;
  Conditions above;
  for (Expr& condition : conditions) {
    // Without keys there is a row even when no input is left, and a set's rows lack some keys.
    if (!keys.empty() && step.sets.empty() &&
        std::ranges::all_of(columns_of(condition), is_plain_key)) {
      add_conjuncts(substitute(std::move(condition), keys), below);
    } else {
      above.push_back(std::move(condition));
    }
  }
  plan.inputs[0] = push(std::move(plan.inputs[0]), std::move(below));
  return filtered(std::move(plan), std::move(above));
}

/// Shares out the conditions in and above one join.
class JoinConditions {
 public:
  explicit JoinConditions(Plan& plan)
      : join_(std::get<JoinStep>(plan.step)), left_width_(plan.inputs[0].fields.size()) {}

  /// An outer join whose padded rows a condition would remove need not make them.
  void narrow_kind(const Expr& condition) {
    const bool strict = comparison_of(condition) || condition.is_call(functions::kIn) ||
                        condition.is_call(functions::kLike);
    if (!strict) return;
    bool keeps_left = join_.keeps_unmatched_left();
    bool keeps_right = join_.keeps_unmatched_right();
    for (const Expr& arg : condition.args) {
      if (arg.is_column()) (arg.column < left_width_ ? keeps_right : keeps_left) = false;
    }
    join_.kind = keeps_left ? (keeps_right ? JoinKind::kFull : JoinKind::kLeft)
                            : (keeps_right ? JoinKind::kRight : JoinKind::kInner);
  }

  void add_from_where(Expr condition) {
    const Side side = side_of(condition);
    if (join_.kind == JoinKind::kInner) {
      add_from_on(std::move(condition));
    } else if (side == Side::kLeft && !join_.keeps_unmatched_right()) {
      left.push_back(std::move(condition));
    } else if (side == Side::kRight && !join_.keeps_unmatched_left()) {
      right.push_back(over_right_input(std::move(condition)));
    } else {
      above.push_back(std::move(condition));
    }
  }

  void add_from_on(Expr condition) {
    const Side side = side_of(condition);
    if (side != Side::kBoth && side != Side::kRight && !join_.keeps_unmatched_left()) {
      left.push_back(std::move(condition));
    } else if (side != Side::kBoth && side != Side::kLeft && !join_.keeps_unmatched_right()) {
      right.push_back(over_right_input(std::move(condition)));
    } else if (!take_as_key(condition)) {
      residual.push_back(std::move(condition));
    }
  }

  Conditions left;
  Conditions right;
  Conditions residual;
  Conditions above;

 private:
  enum class Side : std::uint8_t { kNeither, kLeft, kRight, kBoth };

  Side side_of(const Expr& expr) const {
    const std::vector<std::uint32_t> columns = columns_of(expr);
    if (columns.empty()) return Side::kNeither;
    if (columns.back() < left_width_) return Side::kLeft;
    return columns.front() >= left_width_ ? Side::kRight : Side::kBoth;
  }

  Expr over_right_input(Expr expr) const {
    renumber(expr, [this](std::uint32_t column) { return column - left_width_; });
    return expr;
  }

  bool take_as_key(Expr& condition) {
    if (!condition.is_call(functions::kEqual)) return false;
    const bool reversed = side_of(condition.args[0]) == Side::kRight;
    Expr& left_key = condition.args[reversed ? 1 : 0];
    Expr& right_key = condition.args[reversed ? 0 : 1];
    if (side_of(left_key) != Side::kLeft || side_of(right_key) != Side::kRight) return false;
    const Type type = widen(left_key.type, right_key.type);
    join_.left_keys.push_back(make_cast(std::move(left_key), type));
    join_.right_keys.push_back(make_cast(over_right_input(std::move(right_key)), type));
    return true;
  }

  JoinStep& join_;
  std::uint32_t left_width_;
};

Plan push_into_join(Plan plan, Conditions where) {
  auto& join = std::get<JoinStep>(plan.step);
  Conditions on;
  if (join.condition) add_conjuncts(*std::exchange(join.condition, std::nullopt), on);

  JoinConditions shares(plan);
  for (const Expr& condition : where) shares.narrow_kind(condition);
  for (Expr& condition : on) shares.add_from_on(std::move(condition));
  for (Expr& condition : where) shares.add_from_where(std::move(condition));

  plan.inputs[0] = push(std::move(plan.inputs[0]), std::move(shares.left));
  plan.inputs[1] = push(std::move(plan.inputs[1]), std::move(shares.right));
  if (!shares.residual.empty()) join.condition = make_conjunction(std::move(shares.residual));
  return filtered(std::move(plan), std::move(shares.above));
}

// Those that keep or drop whole partitions change no other row's window.
Conditions take_partition_conditions(const WindowStep& window, Conditions& conditions) {
  const auto is_partition_key = [&window](std::uint32_t column) {
    return std::ranges::any_of(
        std::span(window.keys).first(window.partition_keys),
        [=](const Expr& key) { return key.is_column() && key.column == column; });
  };
  Conditions taken;
  for (Expr& condition : std::exchange(conditions, {})) {
    const bool is_whole = std::ranges::all_of(columns_of(condition), is_partition_key);
    (is_whole ? taken : conditions).push_back(std::move(condition));
  }
  return taken;
}

// Those that do not read the element. Besides, a string has a certain value if it equals that.
Conditions take_row_conditions(const Plan& unnest, Conditions& conditions) {
  const Expr& values = std::get<UnnestStep>(unnest.step).array;
  Conditions taken;
  for (Expr& condition : std::exchange(conditions, {})) {
    if (!std::ranges::contains(columns_of(condition), unnest.fields.size() - 1)) {
      taken.push_back(std::move(condition));
      continue;
    }
    const bool seeks_literals =
        condition.is_call(functions::kIn) ||
        (condition.is_call(functions::kEqual) && condition.args[1].is_literal());
    if (seeks_literals && condition.args[0].is_column() && values.is_column() &&
        values.type == kStringType) {
      taken.emplace_back(condition).args[0] = values;
    }
    conditions.push_back(std::move(condition));
  }
  return taken;
}

// `plan`, keeping only the rows that meet `conditions`.
Plan push(Plan plan, Conditions conditions) {
  if (std::holds_alternative<JoinStep>(plan.step)) {
    return push_into_join(std::move(plan), std::move(conditions));
  }
  if (std::holds_alternative<AggregateStep>(plan.step)) {
    return push_into_aggregate(std::move(plan), std::move(conditions));
  }
  if (std::holds_alternative<UnionStep>(plan.step)) {
    for (Plan& input : plan.inputs) input = push(std::move(input), conditions);
    return plan;
  }
  Conditions below;
  if (auto* filter = std::get_if<FilterStep>(&plan.step)) {
    add_conjuncts(std::move(filter->condition), below);
    std::ranges::move(conditions, std::back_inserter(below));
    return push(std::move(plan.inputs[0]), std::move(below));
  }
  if (const auto* project = std::get_if<ProjectStep>(&plan.step)) {
    for (Expr& condition : std::exchange(conditions, {})) {
      add_conjuncts(substitute(std::move(condition), project->columns), below);
    }
  } else if (std::holds_alternative<SortStep>(plan.step)) {
    std::swap(below, conditions);
  } else if (const auto* window = std::get_if<WindowStep>(&plan.step)) {
    below = take_partition_conditions(*window, conditions);
  } else if (std::holds_alternative<UnnestStep>(plan.step)) {
    below = take_row_conditions(plan, conditions);
  }
  if (!plan.inputs.empty()) plan.inputs[0] = push(std::move(plan.inputs[0]), std::move(below));
  return filtered(std::move(plan), std::move(conditions));
}

}  // namespace

Plan push_down_filters(Plan plan) {
  return push(std::move(plan), {});
}

}  // namespace ogham
