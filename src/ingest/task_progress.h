#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/row_counts.h"
#include "formats/row_problem.h"

namespace ogham {

/// As Druid's reports have them.
boost::json::object counts_json(const RowCounts& counts);

/// What a task, or a part of one, has read and written. A plain value.
struct TaskTotals {
  RowCounts counts;
  std::vector<RowProblem> problems;
  std::uint64_t segments = 0;
  std::uint64_t segment_rows = 0;
  std::uint64_t segment_bytes = 0;
};

/// A task's counters, which it updates while others read them. Thread-safe.
class TaskProgress {
 public:
  /// The body of Druid's GET /druid/indexer/v1/task/{id}/reports. Whoever knows how the
  /// task ended sets its ingestionState, errorMsg and segment availability.
  std::string report_json(std::string_view task_id) const;

  /// With the first 100 problems.
  TaskTotals totals() const;

  void add(const TaskTotals& more);

  /// For the report of a query that writes nothing.
  void set_results(std::string results_json);

  /// Throws kInvalidInput if there have been more bad rows than this.
  void check_bad_rows(std::uint64_t bad_rows_max) const;

 private:
  mutable std::mutex mutex_;
  TaskTotals totals_;
  std::string results_json_;
};

}  // namespace ogham
