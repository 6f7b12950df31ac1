#include <algorithm>
#include <iterator>
#include <utility>

#include "plan/builder.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

/// A flag for each output column of a plan.
using Columns = std::vector<bool>;

// Drops output columns that are not `needed` where it can, and says which it kept.
Columns prune(Plan& plan, Columns needed);

template <typename T>
void keep_only(std::vector<T>& items, const Columns& kept, std::size_t first_flag = 0) {
  std::vector<T> remaining;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (kept[first_flag + i]) remaining.push_back(std::move(items[i]));
  }
  items = std::move(remaining);
}

void mark_columns(const Expr& expr, Columns& needed) {
  if (expr.is_column()) needed[expr.column] = true;
  for (const Expr& arg : expr.args) mark_columns(arg, needed);
}

/// The numbers that columns have once the others are gone.
class NewNumbers {
 public:
  explicit NewNumbers(const Columns& kept) {
    numbers_.reserve(kept.size());
    std::uint32_t next = 0;
    for (const bool is_kept : kept) numbers_.push_back(is_kept ? next++ : next);
  }

  std::uint32_t operator[](std::uint32_t column) const { return numbers_[column]; }

  void apply(Expr& expr) const {
    renumber(expr, [this](std::uint32_t column) { return numbers_[column]; });
  }

 private:
  std::vector<std::uint32_t> numbers_;
};

// Prunes the only input to `needed` and whatever the step itself reads.
Columns prune_input(Plan& plan, Columns needed) {
  std::span<SortKey> sort_keys;
  if (auto* sort = std::get_if<SortStep>(&plan.step)) sort_keys = sort->keys;
  for_each_expression(plan.step, [&needed](Expr& expr) { mark_columns(expr, needed); });
  for (const SortKey& key : sort_keys) needed[key.column] = true;

  Columns kept = prune(plan.inputs[0], std::move(needed));
  const NewNumbers numbers(kept);
  for_each_expression(plan.step, [&numbers](Expr& expr) { numbers.apply(expr); });
  for (SortKey& key : sort_keys) key.column = numbers[key.column];
  return kept;
}

// For a step that copies its input's columns: those that only a filter read are projected away.
void prune_exactly(Plan& input, std::vector<Expr>& keys, Columns& needed) {
  for (const Expr& key : keys) mark_columns(key, needed);
  const Columns kept = prune(input, needed);
  const NewNumbers numbers(needed);
  for (Expr& key : keys) numbers.apply(key);
  if (kept == needed) return;

  const NewNumbers places(kept);
  std::vector<Expr> columns;
  std::vector<std::string> names;
  for (std::uint32_t column = 0; column < needed.size(); ++column) {
    if (!needed[column]) continue;
    const Field& field = input.fields[places[column]];
    columns.push_back(make_column(places[column], field.type));
    names.push_back(field.name);
  }
  input = with_projection(std::move(input), std::move(columns), std::move(names));
}

Columns prune_join(Plan& plan, JoinStep& join, Columns needed) {
  if (join.condition) mark_columns(*join.condition, needed);
  const auto middle = needed.begin() + std::ssize(plan.inputs[0].fields);
  Columns kept(needed.begin(), middle);
  Columns right(middle, needed.end());
  prune_exactly(plan.inputs[0], join.left_keys, kept);
  prune_exactly(plan.inputs[1], join.right_keys, right);
  kept.insert(kept.end(), right.begin(), right.end());
  if (join.condition) NewNumbers(kept).apply(*join.condition);
  return kept;
}

Columns prune_window(Plan& plan, WindowStep& window, const Columns& needed) {
  const auto middle = needed.begin() + std::ssize(plan.inputs[0].fields);
  keep_only(window.calls, needed, plan.inputs[0].fields.size());
  Columns kept = prune_input(plan, Columns(needed.begin(), middle));
  kept.insert(kept.end(), middle, needed.end());
  return kept;
}

Columns prune(Plan& plan, Columns needed) {
  if (auto* values = std::get_if<ValuesStep>(&plan.step)) {
    keep_only(values->rows.columns, needed);
  } else if (auto* project = std::get_if<ProjectStep>(&plan.step)) {
    keep_only(project->columns, needed);
    prune_input(plan, Columns(plan.inputs[0].fields.size()));
  } else if (auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    std::fill_n(needed.begin(), aggregate->keys.size(), true);
    if (!aggregate->sets.empty()) needed.back() = true;
    keep_only(aggregate->aggregates, needed, aggregate->keys.size());
    prune_input(plan, Columns(plan.inputs[0].fields.size()));
  } else if (auto* join = std::get_if<JoinStep>(&plan.step)) {
    needed = prune_join(plan, *join, std::move(needed));
  } else if (auto* window = std::get_if<WindowStep>(&plan.step)) {
    needed = prune_window(plan, *window, needed);
  } else if (std::holds_alternative<UnnestStep>(plan.step)) {
    needed.pop_back();
    needed = prune_input(plan, std::move(needed));
    needed.push_back(true);
  } else if (std::holds_alternative<UnionStep>(plan.step)) {
    std::vector<Expr> no_keys;
    for (Plan& input : plan.inputs) prune_exactly(input, no_keys, needed);
  } else if (!plan.inputs.empty()) {
    if (std::holds_alternative<SharedStep>(plan.step)) needed.assign(needed.size(), true);
    needed = prune_input(plan, std::move(needed));
  }
  keep_only(plan.fields, needed);
  return needed;
}

}  // namespace

Plan prune_columns(Plan plan) {
  prune(plan, Columns(plan.fields.size(), true));
  return plan;
}

}  // namespace ogham
