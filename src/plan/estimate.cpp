#include "plan/estimate.h"

#include <algorithm>

namespace ogham {

std::uint64_t estimate_rows(const Plan& plan) {
  if (const auto* scan = std::get_if<ScanStep>(&plan.step)) return scan->estimated_rows;
  if (const auto* values = std::get_if<ValuesStep>(&plan.step)) return values->rows.rows;
  std::uint64_t rows = 0;
  for (const Plan& input : plan.inputs) rows = std::max(rows, estimate_rows(input));
  if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    return aggregate->keys.empty() ? 1 : (rows / 10) + 1;
  }
  const auto* limit = std::get_if<LimitStep>(&plan.step);
  return limit != nullptr && limit->count ? std::min(rows, *limit->count) : rows;
}

}  // namespace ogham
