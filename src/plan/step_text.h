#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"

// How EXPLAIN words a plan. `names` are those of a step's input columns.

namespace ogham {

struct StepText {
  std::string name;
  std::string detail;
};

/// Of the plan's top step.
StepText describe_step(const Plan& plan);

std::string describe_aggregate(const AggregateStep& step, const std::vector<std::string>& names);
std::string describe_order(std::span<const SortKey> keys, const std::vector<std::string>& names);

/// With commas between.
std::string listed(const std::vector<std::string>& texts);

template <typename Item>
std::vector<std::string> describe_each(const std::vector<Item>& items,
                                       const std::vector<std::string>& names) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) texts.push_back(describe(item, names));
  return texts;
}

}  // namespace ogham
