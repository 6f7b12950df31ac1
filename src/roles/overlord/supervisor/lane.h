#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "ingest/kafka/lane_spec.h"
#include "protocol/task_calls.h"

namespace ogham {

/// How fast a task's counts grow, for each second.
class RowRates {
 public:
  static constexpr std::array<int, 3> kWindowMinutes = {1, 5, 15};
  using Rates = std::array<double, 5>;  // In the order of RowCounts.

  static Rates values_of(const RowCounts& counts);

  void update(const RowCounts& counts);
  const std::array<Rates, 3>& averages() const { return averages_; }

 private:
  std::optional<Rates> last_;
  Stopwatch since_;
  std::array<Rates, 3> averages_ = {};
};

/// A task, as its supervisor knows it.
struct LaneTask {
  TaskRecord task;
  /// Whether it may know of a sequence: it has been heard, or an earlier Overlord started it.
  bool may_be_reading = false;
  Heartbeat last;
  Stopwatch silence;
  Stopwatch since_untroubled;
  RowRates rates;

  bool is_running() const { return may_be_reading || task.state == TaskState::kRunning; }
};

/// The replicas of a task group, and their sequences. It reads for as long as one is open, so a new
/// Overlord can tell how it stands from the metadata store alone.
struct Lane {
  LaneSpec spec;
  std::map<std::string, LaneTask> replicas;  // By id.
  std::vector<SequenceRecord> sequences;     // Unpublished when the store was last read.
  bool closing = false;                      // The open sequence is being cut.
  bool ending = false;                       // And no other is to follow it.

  /// Null if the lane has ended.
  const SequenceRecord* open() const;
  bool has_proposed(const LaneTask& replica) const;

  /// The furthest that any replica has read.
  Positions front() const;
  /// Where the open sequence can end, once all that may be reading it have paused.
  std::optional<Positions> agreed_end() const;
};

}  // namespace ogham
