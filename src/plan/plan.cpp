#include "plan/plan.h"

#include <utility>

namespace ogham {

Plan analyze(Plan query) {
  Plan plan = {.step = AnalyzeStep{},
               .fields = {{.name = "operator", .type = kStringType},
                          {.name = "rows", .type = kLongType},
                          {.name = "millis", .type = kDoubleType},
                          {.name = "detail", .type = kStringType}}};
  plan.inputs.push_back(std::move(query));
  return plan;
}

}  // namespace ogham
