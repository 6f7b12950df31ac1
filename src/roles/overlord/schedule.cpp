#include "roles/overlord/schedule.h"

#include <algorithm>
#include <functional>
#include <tuple>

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

bool is_waiting(const ActiveTask& task) {
  return task.record.state == TaskState::kWaiting;
}

bool is_ahead(const ActiveTask& a, const ActiveTask& b) {
  if (a.lock.priority != b.lock.priority) return a.lock.priority > b.lock.priority;
  return std::tie(a.record.created_at, a.record.id) < std::tie(b.record.created_at, b.record.id);
}

/// `task` is waiting. Subtasks neither need a lock nor hold one: their parent does.
bool stands_in_way(const ActiveTask& other, const ActiveTask& task) {
  return other.record.parent.empty() && task.record.parent.empty() &&
         (!is_waiting(other) || is_ahead(other, task)) && locks_conflict(other.lock, task.lock);
}

/// How many more tasks of one kind each worker can take.
std::vector<std::uint32_t> room_for(bool supervisors, std::span<const ActiveTask> tasks,
                                    std::span<const WorkerNotice> workers) {
  std::vector<std::uint32_t> room;
  for (const WorkerNotice& worker : workers) {
    const std::uint32_t used = std::ranges::count_if(tasks, [&](const ActiveTask& task) {
      return task.supervises == supervisors && runs_on(task.record, worker);
    });
    room.push_back(worker.enabled ? worker.slots - std::min(used, worker.slots) : 0);
  }
  return room;
}

}  // namespace

bool locks_conflict(const Lock& a, const Lock& b) {
  if (a.datasource != b.datasource) return false;
  // Appends to different days still meet in a chunk of a month, or could make chunks that overlap.
  if (a.mode == Lock::Mode::kAppend && b.mode == Lock::Mode::kAppend) return true;
  return any_overlap(a.intervals, b.intervals);
}

bool waits_for_lock(std::span<const ActiveTask> tasks, const ActiveTask& task) {
  return std::ranges::any_of(tasks,
                             [&](const ActiveTask& other) { return stands_in_way(other, task); });
}

std::vector<Revocation> plan_revocations(std::span<const ActiveTask> tasks) {
  std::vector<Revocation> revocations;
  for (std::size_t winner = 0; winner < tasks.size(); ++winner) {
    const ActiveTask& task = tasks[winner];
    const auto will_not_yield = [&](const ActiveTask& other) {
      return stands_in_way(other, task) && (other.record.state != TaskState::kRunning ||
                                            other.lock.priority >= task.lock.priority);
    };
    if (!is_waiting(task) || std::ranges::any_of(tasks, will_not_yield)) continue;
    for (std::size_t loser = 0; loser < tasks.size(); ++loser) {
      if (stands_in_way(tasks[loser], task)) {
        revocations.push_back({.loser = loser, .winner = winner});
      }
    }
  }
  return revocations;
}

std::vector<TaskStart> plan_starts(std::span<const ActiveTask> tasks,
                                   std::span<const WorkerNotice> workers) {
  std::vector<std::size_t> queue;
  for (std::size_t position = 0; position < tasks.size(); ++position) {
    if (is_waiting(tasks[position])) queue.push_back(position);
  }
  std::ranges::stable_sort(queue, std::greater(),
                           [&](std::size_t position) { return tasks[position].lock.priority; });

  std::vector<std::uint32_t> slots = room_for(false, tasks, workers);
  std::vector<std::uint32_t> seats = room_for(true, tasks, workers);
  std::vector<TaskStart> starts;
  for (const std::size_t position : queue) {
    std::vector<std::uint32_t>& room = tasks[position].supervises ? seats : slots;
    const auto freest = std::ranges::max_element(room);
    if (freest == room.end() || *freest == 0 || waits_for_lock(tasks, tasks[position])) continue;
    --*freest;
    starts.push_back({.task = position, .worker = static_cast<std::size_t>(freest - room.begin())});
  }
  return starts;
}

bool runs_on(const TaskRecord& task, const WorkerNotice& worker) {
  return task.state == TaskState::kRunning && task.worker_run == worker.run;
}

}  // namespace ogham
