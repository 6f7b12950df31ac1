#include "plan/step_text.h"

#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plan/builder.h"

namespace ogham {
namespace {

using Names = std::vector<std::string>;

std::string describe_join(const JoinStep& step, const Plan& plan) {
  constexpr std::array kKinds = {"inner", "left", "right", "full"};
  Names conditions;
  for (std::size_t key = 0; key < step.left_keys.size(); ++key) {
    conditions.push_back(describe(step.left_keys[key], names_of(plan.inputs[0].fields)) + " = " +
                         describe(step.right_keys[key], names_of(plan.inputs[1].fields)));
  }
  if (step.condition) conditions.push_back(describe(*step.condition, names_of(plan.fields)));
  return fmt::format("{}{}{}", kKinds[std::to_underlying(step.kind)],
                     conditions.empty() ? "" : " on ", fmt::join(conditions, " AND "));
}

std::string describe_limit(const LimitStep& limit) {
  const std::string count = limit.count ? std::to_string(*limit.count) : "all";
  return limit.offset == 0 ? count : fmt::format("{} after {}", count, limit.offset);
}

std::string describe_window(const WindowStep& step, const Names& names) {
  Names calls;
  for (const WindowCall& window : step.calls) calls.push_back(describe(window.call, names));
  const Names keys = describe_each(step.keys, names);
  const std::span<const SortKey> partition = std::span(step.order).first(step.partition_keys);
  const std::span<const SortKey> order = std::span(step.order).subspan(step.partition_keys);
  std::string text = listed(calls);
  if (!partition.empty()) text += " for each " + describe_order(partition, keys);
  return order.empty() ? text : text + " in order of " + describe_order(order, keys);
}

}  // namespace

std::string listed(const Names& texts) {
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string describe_order(std::span<const SortKey> keys, const Names& names) {
  Names texts;
  for (const SortKey key : keys)
    texts.push_back(names[key.column] + (key.descending ? " DESC" : ""));
  return listed(texts);
}

std::string describe_aggregate(const AggregateStep& step, const Names& names) {
  std::string text = listed(describe_each(step.aggregates, names));
  if (step.keys.empty()) return text;
  text += (text.empty() ? "by " : " by ") + listed(describe_each(step.keys, names));
  return step.sets.empty() ? text : fmt::format("{}, in {} sets", text, step.sets.size());
}

StepText describe_step(const Plan& plan) {
  const Names names = plan.inputs.empty() ? Names() : names_of(plan.inputs[0].fields);
  if (const auto* filter = std::get_if<FilterStep>(&plan.step)) {
    return {.name = "Filter", .detail = describe(filter->condition, names)};
  }
  if (const auto* project = std::get_if<ProjectStep>(&plan.step)) {
    return {.name = "Project", .detail = listed(describe_each(project->columns, names))};
  }
  if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    return {.name = "Aggregate", .detail = describe_aggregate(*aggregate, names)};
  }
  if (const auto* sort = std::get_if<SortStep>(&plan.step)) {
    return {.name = "Sort", .detail = describe_order(sort->keys, names)};
  }
  if (const auto* limit = std::get_if<LimitStep>(&plan.step)) {
    return {.name = "Limit", .detail = describe_limit(*limit)};
  }
  if (const auto* join = std::get_if<JoinStep>(&plan.step)) {
    return {.name = "Join", .detail = describe_join(*join, plan)};
  }
  if (const auto* window = std::get_if<WindowStep>(&plan.step)) {
    return {.name = "Window", .detail = describe_window(*window, names)};
  }
  if (const auto* unnest = std::get_if<UnnestStep>(&plan.step)) {
    return {.name = "Unnest", .detail = describe(unnest->array, names)};
  }
  if (const auto* scan = std::get_if<ScanStep>(&plan.step)) {
    return {.name = "Scan", .detail = (scan->is_system ? "sys." : "") + scan->datasource};
  }
  if (std::holds_alternative<SharedStep>(plan.step))
    return {.name = "Shared", .detail = "run once"};
  return {.name = std::holds_alternative<UnionStep>(plan.step) ? "Union" : "Values",
          .detail = listed(names_of(plan.fields))};
}

}  // namespace ogham
