#include "plan/sharing.h"

#include <algorithm>
#include <utility>

namespace ogham {
namespace {

bool is_uncertain(const Plan& plan) {
  if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    // Whole numbers come out the same in any order.
    return std::ranges::any_of(aggregate->aggregates, [](const AggregateCall& call) {
      return call.type.storage() != Storage::kLong;
    });
  }
  return std::holds_alternative<LimitStep>(plan.step) ||
         std::holds_alternative<WindowStep>(plan.step);
}

void share(Plan& plan, SharedStep& next) {
  if (std::holds_alternative<SharedStep>(plan.step)) return;
  if (!is_uncertain(plan)) {
    for (Plan& input : plan.inputs) share(input, next);
    return;
  }
  Plan shared = {.step = next, .fields = plan.fields};
  shared.inputs.push_back(std::move(plan));
  plan = std::move(shared);
  ++next.number;
}

}  // namespace

void share_uncertain_steps(Plan& plan, std::uint32_t origin) {
  SharedStep next = {.origin = origin};
  share(plan, next);
}

}  // namespace ogham
