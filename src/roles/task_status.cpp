#include "roles/task_status.h"

#include <fmt/format.h>

#include "base/random_id.h"
#include "base/time_text.h"
#include "net/addresses.h"

namespace ogham {

TaskStatus status_of(const TaskRecord& task) {
  // Clients take any other status for a failure, so a task in the queue is RUNNING too.
  TaskStatus status = {.group_id = task.group(),
                       .created_time = format_iso_time(task.created_at),
                       .status = "RUNNING",
                       .runner_status = "RUNNING"};
  if (task.state == TaskState::kWaiting) {
    status.runner_status = task.lacks_lock ? "WAITING" : "PENDING";
  }
  if (task.ended()) {
    status.status = task.state == TaskState::kSucceeded ? "SUCCESS" : "FAILED";
    status.runner_status = "NONE";
    status.duration = task.started_at == 0 ? 0 : task.ended_at - task.started_at;
  }
  if (task.state == TaskState::kFailed) status.error = task.error;
  if (!task.worker.empty()) {
    status.location = task.worker;
    status.host = host_of(task.worker);
    status.port = port_of(task.worker);
  }
  return status;
}

std::string new_task_id(std::string_view type, std::string_view datasource) {
  const std::string unique =
      fmt::format("{}_{}", random_id().substr(0, 8), format_iso_time(current_time()));
  std::string id = fmt::format("{}_{}_{}", type, datasource, unique);
  return id.size() <= kTaskIdBytesMax ? id : fmt::format("{}_{}", type, unique);
}

}  // namespace ogham
