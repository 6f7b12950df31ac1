#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/time.h"
#include "ingest/sink_spec.h"
#include "segment/segment.h"
#include "vector/batch.h"

namespace ogham {

/// Whether those of the spec's columns that a run has are of the spec's types.
bool has_types_of(const Segment& run, const SinkSpec& spec);

/// Some rows of a run, in the spec's columns but with the types that the run has.
Batch read_rows(const Segment& run, const SinkSpec& spec, Rows rows);

/// Reads the rows that several sorted segments have in an interval, in steps of ascending keys.
/// It never compares row with row: the rows of one step come in no order, for a RowBuffer to sort.
class RunMerger {
 public:
  /// `spec` must outlive this. A run may lack some of its columns, but has its types.
  RunMerger(const SinkSpec& spec, std::span<const std::shared_ptr<const Segment>> runs,
            Interval interval);

  bool done() const { return cursors_.empty(); }

  /// At most about `rows_max` rows, in the spec's columns. No later row sorts before any of them,
  /// nor equal to one unless its own run repeats that key, which a rolled-up run never does.
  std::vector<Batch> next(std::size_t rows_max);

 private:
  struct Cursor {
    std::shared_ptr<const Segment> run;
    std::vector<const Column*> columns;  // In the spec's order; null where the run has none.
    std::size_t next = 0;
    std::size_t end = 0;

    Vector read(std::size_t column, Type type, Rows rows) const;
  };

  struct Place {
    const Cursor* cursor;
    std::size_t row;
  };

  int compare(Place a, Place b) const;

  const SinkSpec* spec_;
  std::vector<Cursor> cursors_;  // Those with rows left.
};

}  // namespace ogham
