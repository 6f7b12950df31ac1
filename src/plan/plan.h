#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "expr/aggregate.h"
#include "expr/expr.h"
#include "expr/window.h"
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
  /// If there are any, it yields the groups of each of these sets of keys in turn instead, with
  /// NULL for the other keys, and the set's number in a last column. They are merged from the
  /// groups of all the keys, so a fragment yields those as states.
  std::vector<std::vector<std::uint32_t>> sets;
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

  bool keeps_unmatched_left() const { return kind == JoinKind::kLeft || kind == JoinKind::kFull; }
  bool keeps_unmatched_right() const { return kind == JoinKind::kRight || kind == JoinKind::kFull; }
};

/// Any number of inputs, all of the plan's types. Yields the rows of each in turn.
struct UnionStep {};

/// Yields its input's columns, then the calls' values.
struct WindowStep {
  std::vector<Expr> keys;      // Those of the partitions, then those of the order within each.
  std::vector<SortKey> order;  // One for each key.
  std::uint32_t partition_keys = 0;
  std::vector<WindowCall> calls;

  void add_key(Expr key, SortKey direction) {
    direction.column = static_cast<std::uint32_t>(keys.size());
    keys.push_back(std::move(key));
    order.push_back(direction);
  }
};

/// Yields each row of its input once for each element of `array`, which is its last column. `array`
/// may also be a string, which stands for its values, NULL too.
struct UnnestStep {
  Expr array;
};

/// Yields its input. Of the steps that are equal to this one only one is run, and all yield its
/// rows.
struct SharedStep {
  std::uint32_t origin = 0;
  std::uint32_t number = 0;

  auto operator<=>(const SharedStep&) const = default;
};

/// Only at the root. Runs its input, discards the rows and yields a row for each operator.
struct AnalyzeStep {};

/// What a query computes, whichever language it came in. A step's expressions number the columns
/// of its input from 0.
struct Plan {
  using Step =
      std::variant<ScanStep, ValuesStep, FilterStep, ProjectStep, AggregateStep, SortStep,
                   LimitStep, JoinStep, UnionStep, WindowStep, UnnestStep, SharedStep, AnalyzeStep>;

  Step step;
  std::vector<Plan> inputs;
  std::vector<Field> fields;  // Of the output.
};

/// The plan of EXPLAIN ANALYZE for `query`.
Plan analyze(Plan query);

}  // namespace ogham
