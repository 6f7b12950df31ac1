#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/notices.h"

// What the Overlord and the MiddleManagers tell one another through coordination.

namespace ogham {

struct WorkerNotice {
  std::string name;  // New each time the MiddleManager starts.
  std::uint32_t slots = 0;
  std::string address;
};

/// From the Overlord, which removes it to stop the task or once the task has ended.
struct TaskAssignment {
  std::string task_id;
};

/// A task's Peon has ended. Whether it published is for the metadata store to say.
struct TaskExit {
  std::string task_id;
  std::string error;
};

inline NoticeFolder<WorkerNotice> worker_notices(Notices notices) {
  return {notices.coordination(), "workers"};
}

inline NoticeFolder<TaskAssignment> task_queue(Notices notices, const std::string& worker) {
  return {notices.coordination(), "task-queues/" + worker};
}

inline NoticeFolder<TaskExit> task_exits(Notices notices) {
  return {notices.coordination(), "task-exits"};
}

}  // namespace ogham
