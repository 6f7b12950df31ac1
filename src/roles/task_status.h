#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backends/metadata/records.h"

namespace ogham {

/// What Druid's task API and sys.tasks say of a task, beside its id, type and datasource.
struct TaskStatus {
  std::string group_id;
  std::string created_time;             // ISO 8601. Also the time of its insertion in the queue.
  std::string_view status;              // RUNNING, SUCCESS or FAILED.
  std::string_view runner_status;       // WAITING, PENDING or RUNNING; NONE once it has ended.
  std::optional<Millis> duration;       // Once it has ended.
  std::optional<std::string> location;  // Its MiddleManager's host:port, once it has started.
  std::optional<std::string> host;
  std::int64_t port = -1;
  std::optional<std::string> error;  // If it has failed.
};

TaskStatus status_of(const TaskRecord& task);

constexpr std::size_t kTaskIdBytesMax = 255;

/// An id like Druid's, with a random part and the time.
std::string new_task_id(std::string_view type, std::string_view datasource);

}  // namespace ogham
