#pragma once

#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace ogham {

struct JoinInput {
  Stream rows;
  std::vector<Type> types;
};

/// Holds `right` in memory and streams `left` past it, or else spills both.
Stream join_rows(JoinInput left, JoinInput right, JoinStep step, const QueryContext& context);

}  // namespace ogham
