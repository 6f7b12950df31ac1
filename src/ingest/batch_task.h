#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/file.h"
#include "base/memory_budget.h"
#include "base/time.h"
#include "base/worker_pool.h"
#include "ingest/file_access.h"
#include "ingest/publisher.h"
#include "ingest/task_progress.h"

namespace ogham {

class BatchStream;
class StepRunner;
class StoredData;
struct TaskSpec;

/// Druid's default. That of streaming tasks is 75, and that of compaction 25.
constexpr std::int64_t kBatchPriority = 50;

/// What the Overlord needs to know of a task to lock and schedule it.
struct TaskSummary {
  std::optional<std::string> id;  // Empty if the Overlord is to choose one.
  std::string type;               // As Druid names it.
  std::string datasource;
  bool append = false;
  /// Whole chunks, ascending and disjoint. Empty if the rows decide which chunks are written.
  std::vector<Interval> intervals;
  /// The ids of the uploads that the task reads.
  std::vector<std::string> uploads;
  std::int64_t priority = kBatchPriority;
  /// It leaves all of its work to subtasks.
  bool supervises = false;
  /// What it does not write of its intervals becomes empty.
  bool drops_existing = false;
};

/// Checks all of Druid's JSON for a batch task. Throws kInvalidInput, or kUnsupported for what
/// Druid has and Ogham lacks, naming the field.
TaskSummary summarise_task(std::string_view task_json);

/// What a Peon lends to a task.
struct TaskEnvironment {
  WorkerPool& pool;
  /// The server's budget. A task takes at most half of it, and spills sooner if it is crowded.
  MemoryBudget& memory;
  const Cancellation& cancellation;
  /// An existing folder for this task alone, which the caller removes afterwards.
  std::string scratch_folder;
  FileAccess access;
  /// Throws kNotFound for an unknown id.
  std::function<File(const std::string& upload_id)> open_upload;
  /// Takes a sentence for the task's log.
  std::function<void(std::string_view)> log;
  Allocator& allocator;
  Publisher& publisher;
  /// What is in datasources already. Null if the task needs none of it.
  StoredData* stored = nullptr;
};

/// Does all of a task here, up to adding its last segment to the publisher. Throws Error if it
/// fails.
void run_batch_task(const TaskSpec& task, const TaskEnvironment& environment,
                    TaskProgress& progress);

/// The same for rows that have the columns of the task's sink, in place of its source.
void write_rows(BatchStream& rows, const TaskSpec& task, const TaskEnvironment& environment,
                TaskProgress& progress);

/// The same for a task that supervises: it only lists the input and plans the steps.
void supervise_batch_task(const TaskSpec& task, const TaskEnvironment& environment,
                          StepRunner& subtasks);

}  // namespace ogham
