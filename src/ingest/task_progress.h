#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "formats/row_problem.h"

namespace ogham {

/// What became of a task's input. Every row read is in exactly one of the first four counts.
struct RowCounts {
  std::uint64_t processed = 0;
  std::uint64_t processed_with_error = 0;  // Stored, with NULL for a value of the wrong type.
  std::uint64_t thrown_away = 0;           // Outside the task's intervals.
  std::uint64_t unparseable = 0;
  std::uint64_t bytes = 0;  // After decompression.

  RowCounts& operator+=(const RowCounts& more);
};

/// A task's counters, which it updates while others read them. Thread-safe.
class TaskProgress {
 public:
  /// The body of Druid's GET /druid/indexer/v1/task/{id}/reports. Whoever knows how the
  /// task ended sets its ingestionState, errorMsg and segment availability.
  std::string report_json(std::string_view task_id) const;

  RowCounts counts() const;

  // For the task itself.

  void add_counts(const RowCounts& counts);
  void add_problem(RowProblem problem);
  void add_segment(std::uint64_t rows, std::uint64_t size_bytes);

 private:
  mutable std::mutex mutex_;
  RowCounts counts_;
  std::vector<RowProblem> problems_;
  std::uint64_t segments_ = 0;
  std::uint64_t segment_rows_ = 0;
  std::uint64_t segment_bytes_ = 0;
};

}  // namespace ogham
