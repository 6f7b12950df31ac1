#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/error.h"
#include "ingest/kafka/lane_cursor.h"
#include "roles/peon/launchers.h"
#include "roles/peon/task_context.h"

namespace ogham {

/// Keeps a Kafka task's cursor in step with its supervisor. Heartbeats have a thread of their own,
/// so that reading never waits for the Overlord, nor a replica for another's reading. Thread-safe.
class LaneLink {
 public:
  /// Joins the lane. `context` outlives the link.
  LaneLink(const TaskContext& context, OverlordCaller call_overlord, Millis period);
  ~LaneLink();

  /// How far the other replicas had read when this one joined.
  const Positions& front() const { return front_; }

  /// Runs `body` with the cursor to itself, and tells the supervisor at once if it pauses. Throws
  /// if the task has been dismissed.
  void with_cursor(const std::function<void(LaneCursor&)>& body);

  /// Returns after the supervisor's next answer, or a moment.
  void await_news();

  void set_trouble(std::string trouble);
  /// The task can read no more, so the lane should end where it is.
  void halt();

 private:
  void run();
  void beat();

  const TaskContext& context_;
  OverlordCaller call_overlord_;
  Millis period_;
  Positions front_;
  Cancellation stopping_;

  std::mutex mutex_;
  std::condition_variable urgency_;
  std::condition_variable news_;
  LaneCursor cursor_;
  std::string trouble_;
  bool halted_ = false;
  bool stopped_ = false;
  std::optional<Error> failure_;
  std::thread thread_;
};

}  // namespace ogham
