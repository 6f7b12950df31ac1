#pragma once

#include "roles/peon/task_context.h"

namespace ogham {

/// Has the Overlord kill the task's segments, and removes every file that is then needless.
void run_kill_task(const TaskContext& context);

}  // namespace ogham
