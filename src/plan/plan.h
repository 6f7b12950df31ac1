#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/aggregate.h"
#include "expr/expr.h"
#include "vector/batch.h"

namespace ogham {

/// No inputs. Yields the columns of a datasource that the plan's fields name, as their types.
struct ScanStep {
  std::string datasource;
  std::uint64_t estimated_rows = 0;
  bool is_system = false;  // It names a table of the schema sys, which has no segments.
};

/// No inputs. Yields these rows.
struct ValuesStep {
  Batch rows;
};

/// Keeps the rows for which the condition is TRUE.
struct FilterStep {
  Expr condition;
};

struct ProjectStep {
  std::vector<Expr> columns;
};

/// Yields the keys, then the aggregates. With no keys it yields one row, even from no input. A
/// row counts once for each value of a multi-value key.
struct AggregateStep {
  std::vector<Expr> keys;
  std::vector<AggregateCall> aggregates;
};

struct SortKey {
  std::uint32_t column = 0;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortKey&) const = default;
};

struct SortStep {
  std::vector<SortKey> keys;
};

struct LimitStep {
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> count;
};

enum class JoinKind : std::uint8_t { kInner, kLeft, kRight, kFull };

/// Two inputs. Yields the left one's columns, then those of the right one, which is held in
/// memory. Rows pair up if their keys are equal and not NULL, and `condition` is TRUE.
struct JoinStep {
  JoinKind kind = JoinKind::kInner;
  std::vector<Expr> left_keys;    // Over the left input; none for a cross join.
  std::vector<Expr> right_keys;   // Over the right input, each of its left key's type.
  std::optional<Expr> condition;  // Over the output.
};

/// Only at the root. Runs its input, discards the rows and yields a row for each operator.
struct AnalyzeStep {};

/// What a query computes, whichever language it came in. A step's expressions number the columns
/// of its input from 0.
struct Plan {
  using Step = std::variant<ScanStep, ValuesStep, FilterStep, ProjectStep, AggregateStep, SortStep,
                            LimitStep, JoinStep, AnalyzeStep>;

  Step step;
  std::vector<Plan> inputs;
  std::vector<Field> fields;  // Of the output.
};

/// The plan of EXPLAIN ANALYZE for `query`.
Plan analyze(Plan query);

}  // namespace ogham
