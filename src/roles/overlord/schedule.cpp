#include "roles/overlord/schedule.h"

#include <algorithm>

namespace ogham {
namespace {

/// Both lists ascend.
bool any_overlap(std::span<const Interval> a, std::span<const Interval> b) {
  while (!a.empty() && !b.empty()) {
    if (a.front().overlaps(b.front())) return true;
    std::span<const Interval>& earlier = a.front().end < b.front().end ? a : b;
    earlier = earlier.subspan(1);
  }
  return false;
}

}  // namespace

bool locks_conflict(const TaskSummary& a, const TaskSummary& b) {
  if (a.datasource != b.datasource) return false;
  // Appends to different days still meet in a chunk of a month.
  if (a.append && b.append) return true;
  return a.intervals.empty() || b.intervals.empty() || any_overlap(a.intervals, b.intervals);
}

bool waits_for_lock(std::span<const ActiveTask> tasks, std::size_t position) {
  for (std::size_t other = 0; other < tasks.size(); ++other) {
    const bool goes_first = other < position || tasks[other].record.state != TaskState::kWaiting;
    if (other != position && goes_first &&
        locks_conflict(tasks[other].summary, tasks[position].summary)) {
      return true;
    }
  }
  return false;
}

std::vector<TaskStart> plan_starts(std::span<const ActiveTask> tasks,
                                   std::vector<WorkerNotice> workers) {
  for (const ActiveTask& task : tasks) {
    if (task.record.state != TaskState::kRunning) continue;
    const auto worker = std::ranges::find(workers, task.record.worker, &WorkerNotice::name);
    if (worker != workers.end() && worker->slots > 0) --worker->slots;
  }
  std::vector<TaskStart> starts;
  for (std::size_t position = 0; position < tasks.size(); ++position) {
    const auto freest = std::ranges::max_element(workers, {}, &WorkerNotice::slots);
    if (freest == workers.end() || freest->slots == 0) break;
    if (tasks[position].record.state != TaskState::kWaiting || waits_for_lock(tasks, position)) {
      continue;
    }
    --freest->slots;
    starts.push_back({.position = position, .worker = freest->name});
  }
  return starts;
}

}  // namespace ogham
