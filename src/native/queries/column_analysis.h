#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "native/query.h"

namespace ogham::native {

/// Which of the costlier facts are wanted.
struct Analyses {
  bool cardinality = false;
  bool extremes = false;
  bool size = false;
};

/// What segmentMetadata says of a column.
struct ColumnAnalysis {
  Field field;
  bool has_multiple_values = false;
  bool has_nulls = false;
  std::int64_t size = 0;
  // These three are only for text.
  std::int64_t cardinality = 0;
  std::optional<std::string> least;
  std::optional<std::string> greatest;

  /// Takes in the same column elsewhere.
  void merge(const ColumnAnalysis& other);
};

struct TableAnalysis {
  std::uint64_t rows = 0;
  std::vector<ColumnAnalysis> columns;
};

/// Reads some columns of a table's rows within intervals, with one aggregate that the cache keeps.
TableAnalysis analyse_columns(const std::string& table, std::span<const Interval> intervals,
                              std::span<const Field> fields, Analyses wanted, const Host& host);

}  // namespace ogham::native
