#include "roles/overlord/task_table.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace ogham {
namespace {

const ActiveTask* find_in(const std::vector<ActiveTask>& tasks, const std::string& id) {
  const auto found =
      std::ranges::find_if(tasks, [&](const ActiveTask& task) { return task.record.id == id; });
  return found == tasks.end() ? nullptr : &*found;
}

}  // namespace

ActiveTask make_active(TaskRecord record, TaskSummary summary) {
  Lock lock = {.datasource = record.datasource,
               .mode = summary.append ? Lock::Mode::kAppend : Lock::Mode::kReplace,
               .priority = summary.priority};
  if (!summary.intervals.empty()) lock.intervals = std::move(summary.intervals);
  return {.record = std::move(record),
          .lock = std::move(lock),
          .supervises = summary.supervises,
          .drops_existing = summary.drops_existing,
          .uploads = std::move(summary.uploads)};
}

TaskTable::TaskTable(MetadataStore& metadata, const Epoch& epoch,
                     std::function<void(const ActiveTask&)> on_end)
    : metadata_(metadata), epoch_(epoch), on_end_(std::move(on_end)) {}

void TaskTable::refresh() {
  if (in_doubt_) metadata_.settle(epoch_);
  in_doubt_ = false;
  if (!stale_) return;

  std::map<std::string_view, const ActiveTask*> known;
  for (const ActiveTask& task : tasks_) known[task.record.id] = &task;
  std::vector<ActiveTask> fresh;
  for (TaskRecord& record : metadata_.active_tasks()) {
    if (const auto entry = known.extract(record.id)) {
      fresh.emplace_back(*entry.mapped()).record = std::move(record);
    } else {
      fresh.push_back(adopt(std::move(record), fresh));
    }
  }
  for (const ActiveTask* ended : known | std::views::values) on_end_(*ended);
  tasks_ = std::move(fresh);
  stale_ = false;
}

std::vector<ActiveTask> TaskTable::read() {
  refresh();
  return tasks_;
}

std::optional<ActiveTask> TaskTable::find(const std::string& id) {
  refresh();
  const ActiveTask* task = find_in(tasks_, id);
  return task == nullptr ? std::nullopt : std::optional(*task);
}

void TaskTable::write(const std::function<void()>& change) {
  stale_ = true;
  const bool was_in_doubt = std::exchange(in_doubt_, true);
  change();
  in_doubt_ = was_in_doubt;
}

ActiveTask TaskTable::adopt(TaskRecord record, const std::vector<ActiveTask>& earlier) {
  if (!record.parent.empty()) {
    const ActiveTask* parent = find_in(earlier, record.parent);
    ensure(parent != nullptr, "a subtask has outlived its parent");
    return {.record = std::move(record), .lock = parent->lock};
  }
  const std::string spec = metadata_.task_spec(record.id);
  if (record.type == kKafkaTaskType)
    return {.record = std::move(record), .lane = lane_of_task(spec)};
  TaskSummary summary;
  try {
    summary = summarise_task(spec);
  } catch (const Error&) {
    summary =
        {};  // Another release accepted it. It locks all time, and its Peon will say the rest.
  }
  return make_active(std::move(record), std::move(summary));
}

}  // namespace ogham
