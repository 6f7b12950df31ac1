#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/record_block.h"
#include "ingest/task_spec.h"
#include "vector/batch.h"

// The steps by which a block of records becomes rows, whether it is of a file or of a stream.

namespace ogham {

/// `spec` must outlive the filter.
FieldFilter fields_used_by(const RowSpec& spec);

/// What a stream adds to its spec.
struct TimeRules {
  Interval accepted = kEternity;
  std::optional<Millis> missing_time;
};

/// The rows of a block that have a time which is wanted.
struct TimedRows {
  struct Unwanted {
    std::uint32_t row = 0;
    Millis time = 0;
  };

  std::vector<std::uint32_t> rows;
  std::vector<Millis> times;
  std::vector<Unwanted> thrown_away;
  std::vector<std::uint32_t> filtered_out;

  BlockRows in(RecordBlock& block) const { return {.block = block, .rows = rows, .times = times}; }

  /// `is_kept` takes a row and its time.
  template <typename IsKept>
  void keep_if(const IsKept& is_kept) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!is_kept(rows[i], times[i])) continue;
      rows[kept] = rows[i];
      times[kept++] = times[i];
    }
    rows.resize(kept);
    times.resize(kept);
  }
};

/// Rejects the rows that have no time, and applies the transforms to the others.
TimedRows read_times(RecordBlock& block, const RowSpec& spec, const TimeRules& rules = {});

/// Whether a column that the spec does not name becomes a dimension.
bool is_discovered(const CellColumn& column, const RowSpec& spec);

Vector read_discovered(RecordBlock& block, const CellColumn& column, Rows rows,
                       const RowSpec& spec);

/// The time, and the columns that the spec names. One that is `auto` has the plainest type that
/// holds these rows.
Batch read_named_columns(RecordBlock& block, const RowSpec& spec, const TimedRows& timed);

}  // namespace ogham
