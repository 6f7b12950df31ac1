#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "roles/overlord/schedule.h"

namespace ogham {

struct LostTask {
  std::string id;
  std::string error;
};

/// Finds the running tasks that have no Peon any more. It reads no clock and does no I/O.
class LossDetector {
 public:
  /// A worker that is missing for less than `grace` may only have lost its session, or not yet have
  /// come to a new Overlord's notice. One that has restarted gets no grace.
  explicit LossDetector(Millis grace) : grace_(grace) {}

  /// `now` is from a clock that never steps.
  std::vector<LostTask> find(std::span<const ActiveTask> tasks,
                             std::span<const WorkerNotice> workers, Millis now);

  /// When the first grace that the last call granted runs out.
  std::optional<Millis> next_deadline() const;

  /// After an outage of coordination, in which nobody could be seen.
  void start_afresh() { missing_since_.clear(); }

 private:
  Millis grace_;
  std::map<std::string, Millis> missing_since_;  // By run.
};

}  // namespace ogham
