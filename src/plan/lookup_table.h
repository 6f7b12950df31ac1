#pragma once

#include <vector>

#include "expr/lookup.h"
#include "plan/plan.h"

namespace ogham {

/// k and v.
inline std::vector<Field> lookup_fields() {
  return {{.name = "k", .type = kStringType}, {.name = "v", .type = kStringType}};
}

/// A lookup's rows, in order of key.
inline Plan lookup_table(const Lookup& lookup) {
  return {.step = ValuesStep{.rows = lookup.rows()}, .fields = lookup_fields()};
}

}  // namespace ogham
