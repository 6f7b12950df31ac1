#include "roles/overlord/overlord.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/time_text.h"
#include "roles/log.h"
#include "roles/random_id.h"

namespace ogham {
namespace {

constexpr std::size_t kIdBytesMax = 255;

std::string choose_id(const TaskSummary& summary, Millis now) {
  if (summary.id) {
    if (!summary.id->empty() && summary.id->size() <= kIdBytesMax) return *summary.id;
    fail(ErrorKind::kInvalidInput, "A task's id must have 1 to {} bytes.", kIdBytesMax);
  }
  const std::string unique = fmt::format("{}_{}", random_id().substr(0, 8), format_iso_time(now));
  std::string id = fmt::format("{}_{}_{}", summary.type, summary.datasource, unique);
  return id.size() <= kIdBytesMax ? id : fmt::format("{}_{}", summary.type, unique);
}

}  // namespace

Overlord::Overlord(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                   Transport& transport, Uploads& uploads)
    : metadata_(metadata),
      notices_(notices),
      transport_(transport),
      uploads_(uploads),
      epoch_(epoch),
      duty_("Overlord", [this] { run_round(); }) {
  for (TaskRecord& record : metadata_.active_tasks()) adopt(std::move(record));
  duty_.watch(worker_notices(notices_));
  duty_.watch(task_exits(notices_));
  duty_.watch(notices_.stuck());
  duty_.watch(notices_.brokers());
  duty_.watch(notices_.changes());
  duty_.start();
}

void Overlord::adopt(TaskRecord record) {
  ActiveTask& task = tasks_.emplace_back(std::move(record));
  const std::string spec = metadata_.task_spec(task.record.id);
  try {
    task.summary = summarise_task(spec);
  } catch (const Error& error) {  // Another release accepted it.
    task.summary.datasource = task.record.datasource;
    fail_task(task, error.what());
  }
}

std::string Overlord::submit(std::string_view spec_json) {
  TaskSummary summary = summarise_task(spec_json);

  const std::scoped_lock lock(mutex_);
  // After a restart, the times of creation give the order of the queue.
  const Millis now =
      std::max(current_time(), tasks_.empty() ? 0 : tasks_.back().record.created_at + 1);
  const TaskRecord record = {.id = choose_id(summary, now),
                             .type = summary.type,
                             .datasource = summary.datasource,
                             .created_at = now};
  metadata_.add_task(epoch_, record, spec_json);
  tasks_.push_back({.record = record, .summary = std::move(summary)});
  duty_.wake();
  return record.id;
}

void Overlord::shut_down(const std::string& id) {
  if (metadata_.task(id).ended()) return;
  const std::scoped_lock lock(mutex_);
  if (const auto task = find(id); task != tasks_.end()) {
    fail_task(*task, "The task was shut down on request, and published nothing.");
  }
  duty_.wake();
}

bool Overlord::lacks_lock(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto task = find(id);
  return task != tasks_.end() && waits_for_lock(tasks_, task - tasks_.begin());
}

std::string Overlord::report(const TaskRecord& task) {
  if (task.state == TaskState::kRunning) {
    for (const WorkerNotice& worker : worker_notices(notices_).list()) {
      if (worker.name != task.worker) continue;
      if (auto live = transport_.call_worker(worker.address, {task.id})) return std::move(*live);
    }
  }
  const std::string saved = metadata_.task_report(task.id);
  return saved.empty() ? TaskProgress().report_json(task.id) : saved;
}

TaskActionReply Overlord::perform(const TaskAction& action) {
  const auto& [id, request] = action;
  if (std::holds_alternative<FetchSpec>(request)) return metadata_.task_spec(id);
  if (const auto* save = std::get_if<SaveReport>(&request)) {
    metadata_.save_report(epoch_, id, save->report_json);
    return Done();
  }
  const std::scoped_lock lock(mutex_);
  if (const auto* choice = std::get_if<ChooseChunk>(&request)) return choose_chunk(id, *choice);
  publish(id, std::get<PublishSegments>(request));
  return Done();
}

std::vector<ActiveTask>::iterator Overlord::find(const std::string& id) {
  return std::ranges::find_if(tasks_, [&](const ActiveTask& task) { return task.record.id == id; });
}

ChunkGrant Overlord::choose_chunk(const std::string& id, const ChooseChunk& request) {
  const auto task = find(id);
  if (task == tasks_.end() || task->record.state != TaskState::kRunning) {
    fail(ErrorKind::kConflict, "Task {} is no longer running.", id);
  }
  return choosers_.try_emplace(id, metadata_, *task).first->second.choose(request);
}

void Overlord::publish(const std::string& id, const PublishSegments& request) {
  const TaskRecord record = metadata_.publish(epoch_, id, request.segments, request.report_json);
  if (const auto task = find(id); task != tasks_.end()) task->record = record;
  notices_.changes().put("overlord", record.publication);
}

void Overlord::run_round() {
  const std::vector<WorkerNotice> workers = worker_notices(notices_).list();
  std::set<std::string> wanted_uploads;
  {
    const std::scoped_lock lock(mutex_);
    end_lost_tasks(workers);
    end_unloadable_tasks();
    end_queryable_tasks();
    release_ended_tasks();
    start_tasks(workers);
    for (const ActiveTask& task : tasks_) wanted_uploads.insert_range(task.summary.uploads);
  }
  uploads_.sweep(wanted_uploads);
}

void Overlord::end_lost_tasks(const std::vector<WorkerNotice>& workers) {
  const std::vector<TaskExit> exits = task_exits(notices_).list();
  for (ActiveTask& task : tasks_) {
    if (task.record.state != TaskState::kRunning) continue;
    if (const auto exit = std::ranges::find(exits, task.record.id, &TaskExit::task_id);
        exit != exits.end()) {
      fail_task(task, exit->error);
    } else if (!std::ranges::contains(workers, task.record.worker, &WorkerNotice::name)) {
      fail_task(task, kTaskInterrupted);
    }
  }
}

// Such a task would hold its lock for ever, even against one that could replace the segment.
void Overlord::end_unloadable_tasks() {
  for (const auto& [publication, reason] : notices_.stuck().list()) {
    for (ActiveTask& task : tasks_) {
      if (task.record.state != TaskState::kPublished) continue;
      if (task.record.publication != publication) continue;
      fail_task(task, "The task's rows were all withdrawn. " + reason);
    }
  }
}

void Overlord::end_queryable_tasks() {
  for (ActiveTask& task : tasks_) {
    TaskRecord& record = task.record;
    if (record.state != TaskState::kPublished) continue;
    const std::optional<ChangeId> due = metadata_.due_since(record.publication);
    const auto lags = [&](const BrokerNotice& broker) { return broker.newest_view < *due; };
    if (!due || std::ranges::any_of(notices_.brokers().list(), lags)) continue;
    metadata_.succeed_task(epoch_, record.id);
    record.state = TaskState::kSucceeded;
    log_info("Task {} succeeded in {} ms.", record.id, current_time() - record.started_at);
  }
}

void Overlord::start_tasks(const std::vector<WorkerNotice>& workers) {
  for (const auto& [position, worker] : plan_starts(tasks_, workers)) {
    TaskRecord& record = tasks_[position].record;
    record = metadata_.start_task(epoch_, record.id, worker);
  }
  // Every round, in case an earlier one failed between these two steps.
  for (const auto& [record, summary] : tasks_) {
    if (record.state != TaskState::kRunning) continue;
    task_queue(notices_, record.worker).put(record.id, {.task_id = record.id});
  }
}

void Overlord::fail_task(ActiveTask& task, std::string_view error) {
  const std::optional<ChangeId> change = metadata_.fail_task(epoch_, task.record.id, error);
  task.record = metadata_.task(task.record.id);
  if (!change) return;
  log_warning("Task {} failed: {}", task.record.id, error);
  notices_.changes().put("overlord", *change);
}

void Overlord::release_ended_tasks() {
  for (const auto& [record, summary] : tasks_) {
    if (!record.ended()) continue;
    if (!record.worker.empty()) task_queue(notices_, record.worker).remove(record.id);
    for (const std::string& upload : summary.uploads) uploads_.remove(upload);
    choosers_.erase(record.id);
  }
  std::erase_if(tasks_, [](const ActiveTask& task) { return task.record.ended(); });
}

}  // namespace ogham
