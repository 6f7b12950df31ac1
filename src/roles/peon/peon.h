#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "ingest/batch_task.h"
#include "roles/peon/launchers.h"
#include "roles/peon/shuffle.h"
#include "roles/peon/task_context.h"
#include "roles/peon/task_output.h"

namespace ogham {

/// Runs one task or subtask.
class Peon {
 public:
  Peon(PeonResources resources, TaskPlace place);

  /// Call once. Returns why the task failed, or nothing if it has published.
  std::string run();

  // These two are thread-safe.
  void cancel() { cancellation_.cancel(); }
  std::string report_json() const { return progress_.report_json(place_.task_id); }

 private:
  TaskActionReply ask_overlord(TaskAction::Request request);
  void work();
  void do_task(const TaskSpec& task, const TaskEnvironment& environment);
  void publish(PublishSegments request);
  void do_subtask(const TaskSpec& task, const TaskEnvironment& environment);
  void do_kafka_task(const TaskBrief& brief);
  void give_up(const std::string& error);

  PeonResources resources_;
  TaskPlace place_;
  Cancellation cancellation_;
  TaskProgress progress_;
  Patience::Log log_;
  Patience patience_;
  std::unique_ptr<DeepStorage> storage_;
  TaskContext context_;
  TaskOutput output_;
  std::optional<Shuffle> shuffle_;  // For a subtask.
  bool may_have_finished_ = false;
};

}  // namespace ogham
