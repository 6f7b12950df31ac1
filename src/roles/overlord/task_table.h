#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "ingest/batch_task.h"
#include "roles/overlord/schedule.h"

namespace ogham {

ActiveTask make_active(TaskRecord record, TaskSummary summary);

/// An Overlord's copy of the tasks that have not ended. It is never edited, only read again from
/// the store after each write, so it cannot drift from the truth. For one thread at a time.
class TaskTable {
 public:
  /// `on_end` hears of each task that has ended since the table was last read.
  TaskTable(MetadataStore& metadata, const Epoch& epoch,
            std::function<void(const ActiveTask&)> on_end);

  /// In order of submission. These two give copies, so that a caller may write as it goes through.
  std::vector<ActiveTask> read();
  /// None if it has ended, or never was.
  std::optional<ActiveTask> find(const std::string& id);

  /// Reads the store if there has been a write, after waiting for one that is in doubt.
  void refresh();

  /// Every write of tasks to the store goes through here.
  void write(const std::function<void()>& change);

 private:
  ActiveTask adopt(TaskRecord record, const std::vector<ActiveTask>& earlier);

  MetadataStore& metadata_;
  Epoch epoch_;
  std::function<void(const ActiveTask&)> on_end_;
  std::vector<ActiveTask> tasks_;
  bool stale_ = true;
  bool in_doubt_ = false;  // A write has failed, and its commit may yet be on its way.
};

}  // namespace ogham
