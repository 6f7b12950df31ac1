#pragma once

#include <span>
#include <vector>

#include "exec/query_context.h"
#include "exec/stream.h"
#include "expr/evaluator.h"
#include "plan/plan.h"

namespace ogham {

struct JoinInput {
  Stream rows;
  std::vector<Type> types;
};

/// Holds `right` in memory and streams `left` past it, or else spills both.
Batches join_rows(JoinInput left, JoinInput right, JoinStep step, QueryContext context);

/// The values of a join's keys for some rows, and the rows that can match: those with no NULL key.
struct JoinKeys {
  Batch values;  // Of those rows only.
  std::vector<std::uint32_t> rows;
};

JoinKeys evaluate_join_keys(std::span<const Evaluator> keys, const Batch& rows);

}  // namespace ogham
