#pragma once

#include <functional>

#include "backends/storage/deep_storage.h"
#include "ingest/task_progress.h"
#include "protocol/task_calls.h"
#include "roles/peon/patience.h"
#include "roles/task_launcher.h"

namespace ogham {

/// What the parts of one Peon share. Calls to the Overlord and to deep storage wait out an outage.
struct TaskContext {
  const TaskPlace& place;
  std::function<TaskActionReply(TaskAction::Request)> ask_overlord;
  DeepStorage& storage;
  const Patience& patience;
  TaskProgress& progress;
  Patience::Log log;
};

}  // namespace ogham
