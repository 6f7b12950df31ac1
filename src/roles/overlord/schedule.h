#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/records.h"
#include "ingest/batch_task.h"
#include "protocol/task_notices.h"

// Locks and slots, as pure functions. Locks are not stored: they follow from the order of tasks.

namespace ogham {

struct ActiveTask {
  TaskRecord record;
  TaskSummary summary;
};

/// Whether two tasks might write the same chunk. One that names no intervals might write any.
bool locks_conflict(const TaskSummary& a, const TaskSummary& b);

/// Whether the task at `position` has to wait for a lock. `tasks` are in order of submission, and
/// those that conflict take effect in that order.
bool waits_for_lock(std::span<const ActiveTask> tasks, std::size_t position);

struct TaskStart {
  std::size_t position = 0;
  std::string worker;

  bool operator==(const TaskStart&) const = default;
};

/// The waiting tasks that can start now, each on the worker with the most free slots.
std::vector<TaskStart> plan_starts(std::span<const ActiveTask> tasks,
                                   std::vector<WorkerNotice> workers);

}  // namespace ogham
