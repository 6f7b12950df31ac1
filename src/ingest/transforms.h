#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/formula.h"

namespace ogham {

struct TimedRows;

/// Druid's transformSpec.
struct Transforms {
  struct Transform {
    std::string name;
    Formula formula;
  };

  std::vector<Transform> transforms;
  std::optional<Formula> filter;

  static Transforms parse(const JsonField& given, const Formula::Surroundings& surroundings);

  /// Those that any of it reads.
  std::vector<std::string> fields() const;

  /// Gives the block the columns that are computed, and the rows their new times. Rejects the rows
  /// for which that fails, and throws away those that the filter does not pass.
  void apply(RecordBlock& block, TimedRows& timed) const;
};

}  // namespace ogham
