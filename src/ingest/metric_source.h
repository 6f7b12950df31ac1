#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ingest/formula.h"
#include "ingest/sink_spec.h"

namespace ogham {

/// One entry of Druid's metricsSpec: how each record gives a value that the column's combiner can
/// join with others. Immutable and thread-safe.
struct MetricSource {
  StoredColumn column;
  /// What a field or an expression is read as. NULL if the formula's results count as they come.
  Type input_type;
  /// One of these two, or neither for a count.
  std::optional<std::string> field;
  std::optional<Formula> formula;
  /// Whether its input is sketches in Base64, rather than values.
  bool reads_sketches = false;
  /// For a first or last value, the field that has its time, which may be kTimeColumn.
  std::optional<std::string> time_field;
  /// A row counts only if it passes all.
  std::vector<Formula> filters;

  static MetricSource parse(const JsonField& given, const Formula::Surroundings& surroundings);

  /// Those that any of it reads.
  std::vector<std::string> fields() const;

  /// A value that cannot be made is NULL, and flags its row.
  Vector read(const BlockRows& input) const;
};

}  // namespace ogham
