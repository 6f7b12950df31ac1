#include "roles/overlord/losses.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "protocol/task_calls.h"

namespace ogham {

std::vector<LostTask> LossDetector::find(std::span<const ActiveTask> tasks,
                                         std::span<const WorkerNotice> workers, Millis now) {
  const std::map<std::string, Millis> missing_before = std::exchange(missing_since_, {});
  std::vector<LostTask> lost;
  for (const TaskRecord& task : tasks | std::views::transform(&ActiveTask::record)) {
    if (task.state != TaskState::kRunning) continue;
    const auto worker = std::ranges::find(workers, task.worker, &WorkerNotice::address);
    if (worker == workers.end()) {
      const auto known = missing_before.find(task.worker_run);
      const Millis since = known == missing_before.end() ? now : known->second;
      missing_since_[task.worker_run] = since;
      if (now - since >= grace_) lost.push_back({task.id, std::string(kTaskInterrupted)});
    } else if (worker->run != task.worker_run) {
      lost.push_back({task.id, std::string(kTaskInterrupted)});
    } else if (const auto exit = std::ranges::find(worker->exits, task.id, &TaskExit::task_id);
               exit != worker->exits.end()) {
      lost.push_back({task.id, exit->error});
    }
  }
  return lost;
}

std::optional<Millis> LossDetector::next_deadline() const {
  if (missing_since_.empty()) return std::nullopt;
  return std::ranges::min(missing_since_ | std::views::values) + grace_;
}

}  // namespace ogham
