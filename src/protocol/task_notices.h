#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/notices.h"

// What the Overlord and the MiddleManagers tell one another through coordination.

namespace ogham {

/// A task's Peon has ended. Whether it published is for the metadata store to say.
struct TaskExit {
  std::string task_id;
  std::string error;

  bool operator==(const TaskExit&) const = default;
};

struct WorkerNotice {
  std::string address;
  std::string run;  // New each time the MiddleManager starts.
  std::uint32_t slots = 0;
  std::uint32_t stream_slots = 0;
  bool enabled = true;          // Otherwise it wants no more tasks.
  std::vector<TaskExit> exits;  // Each stays for as long as its task is in the queue.

  bool operator==(const WorkerNotice&) const = default;
};

/// All the tasks that an Overlord wants one worker to have. The worker follows the latest queue
/// that it has ever seen, by epoch and then revision, so an Overlord's death changes nothing.
struct TaskQueue {
  std::int64_t epoch = 0;
  std::uint64_t revision = 0;
  std::string run;  // That of the worker: a later one must not start these tasks again.
  std::vector<std::string> task_ids;
};

/// In the words of Druid's API.
struct SupervisorHealth {
  std::string id;
  std::string state;
  std::string detailed_state;
  bool healthy = true;

  bool operator==(const SupervisorHealth&) const = default;
};

/// From an Overlord, for sys.supervisors. If there are two, the higher epoch leads.
struct SupervisorsNotice {
  std::int64_t epoch = 0;
  std::vector<SupervisorHealth> all;
};

inline NoticeFolder<SupervisorsNotice> supervisor_notices(Notices notices) {
  return {notices.coordination(), "supervisors"};
}

/// Named by their addresses.
inline NoticeFolder<WorkerNotice> worker_notices(Notices notices) {
  return {notices.coordination(), "workers"};
}

/// An entry for each Overlord that believes it leads, named by its epoch.
inline NoticeFolder<TaskQueue> task_queues(Notices notices, const std::string& worker) {
  return {notices.coordination(), "task-queues/" + worker};
}

}  // namespace ogham
