#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/metadata/records.h"
#include "ingest/kafka/lane_spec.h"
#include "protocol/task_notices.h"

// Locks and slots, as pure functions. Locks are not stored: they follow from the tasks and their
// states, so a new Overlord has exactly those of the last.

namespace ogham {

/// What a task holds from its start to its end.
struct Lock {
  enum class Mode : std::uint8_t { kReplace, kAppend };

  std::string datasource;
  Mode mode = Mode::kReplace;
  std::vector<Interval> intervals = {kEternity};  // Ascending and disjoint.
  std::int64_t priority = 0;
};

struct ActiveTask {
  TaskRecord record;
  Lock lock;  // A subtask has its parent's.
  /// Such a task only waits for subtasks, so it takes no slot: it could leave none for them.
  bool supervises = false;
  bool drops_existing = false;
  std::vector<std::string> uploads;
  /// Set for a Kafka task, which takes one of the stream slots and has no lock.
  std::optional<LaneSpec> lane;

  bool has_own_lock() const { return record.parent.empty() && !lane; }
};

/// Whether the holders of two locks might write the same chunk.
bool locks_conflict(const Lock& a, const Lock& b);

/// Whether a task that has not started must wait for another of `tasks`: one that holds a lock in
/// its way, or one that waits too and has a higher priority, or the same and was submitted earlier.
bool waits_for_lock(std::span<const ActiveTask> tasks, const ActiveTask& task);

struct Revocation {
  std::size_t loser = 0;  // Positions among the tasks.
  std::size_t winner = 0;

  bool operator==(const Revocation&) const = default;
};

/// The running tasks that are all that stands in the way of one with a higher priority. A task that
/// has published keeps its lock.
std::vector<Revocation> plan_revocations(std::span<const ActiveTask> tasks);

struct TaskStart {
  std::size_t task = 0;  // Positions in the two lists.
  std::size_t worker = 0;

  bool operator==(const TaskStart&) const = default;
};

/// The waiting tasks that can start now, by priority, each on the worker with the most free slots.
/// `tasks` are in order of submission. Beside its slots, a worker takes as many tasks that
/// supervise. Replicas go to different workers if those have room.
std::vector<TaskStart> plan_starts(std::span<const ActiveTask> tasks,
                                   std::span<const WorkerNotice> workers);

/// Whether the task has a Peon on this very run of the worker.
bool runs_on(const TaskRecord& task, const WorkerNotice& worker);

}  // namespace ogham
