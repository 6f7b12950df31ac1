#include "roles/overlord/schedule.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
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

/// `task` is waiting.
bool stands_in_way(const ActiveTask& other, const ActiveTask& task) {
  return other.has_own_lock() && task.has_own_lock() &&
         (!is_waiting(other) || is_ahead(other, task)) && locks_conflict(other.lock, task.lock);
}

/// Tasks of one kind never take the places of another.
enum class Kind : std::uint8_t { kWorking, kSupervising, kStreaming };

Kind kind_of(const ActiveTask& task) {
  if (task.lane) return Kind::kStreaming;
  return task.supervises ? Kind::kSupervising : Kind::kWorking;
}

/// What one worker has, and is about to get.
class Load {
 public:
  Load(const WorkerNotice& worker, std::span<const ActiveTask> tasks) : worker_(&worker) {
    for (const ActiveTask& task : tasks) {
      if (runs_on(task.record, worker)) add(task);
    }
  }

  void add(const ActiveTask& task) {
    ++tasks_[kind_of(task)];
    if (task.lane) ++replicas_[task.lane->name];
  }

  /// Empty if there is no room. Higher is better.
  std::optional<std::pair<std::int64_t, std::int64_t>> fitness_for(const ActiveTask& task) {
    const std::int64_t room =
        (task.lane ? worker_->stream_slots : worker_->slots) - tasks_[kind_of(task)];
    if (!worker_->enabled || room <= 0) return std::nullopt;
    return std::pair(task.lane ? -replicas_[task.lane->name] : 0, room);
  }

 private:
  const WorkerNotice* worker_;
  std::map<Kind, std::int64_t> tasks_;
  std::map<std::string, std::int64_t> replicas_;  // By lane.
};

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

  std::vector<Load> loads;
  for (const WorkerNotice& worker : workers) loads.emplace_back(worker, tasks);
  std::vector<TaskStart> starts;
  for (const std::size_t position : queue) {
    const ActiveTask& task = tasks[position];
    const auto best =
        std::ranges::max_element(loads, {}, [&](Load& load) { return load.fitness_for(task); });
    if (best == loads.end() || !best->fitness_for(task) || waits_for_lock(tasks, task)) continue;
    best->add(task);
    starts.push_back({.task = position, .worker = static_cast<std::size_t>(best - loads.begin())});
  }
  return starts;
}

bool runs_on(const TaskRecord& task, const WorkerNotice& worker) {
  return task.state == TaskState::kRunning && task.worker_run == worker.run;
}

}  // namespace ogham
