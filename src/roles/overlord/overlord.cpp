#include "roles/overlord/overlord.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/log.h"
#include "backends/metrics.h"
#include "base/error.h"
#include "roles/overlord/compactor.h"
#include "roles/overlord/leading.h"
#include "roles/task_status.h"

namespace ogham {
namespace {

Counter ended_tasks({"ogham_tasks_ended_total",
                     "Batch tasks that have ended while this Overlord led."});

/// Whoever sees a task die speaks of a batch task, which has then published nothing.
std::string as_kafka_task_error(std::string_view error) {
  const std::size_t claim = error.find(" published nothing");
  if (claim == std::string_view::npos) return std::string(error);
  return fmt::format("{}. What it had not published is read again.",
                     error.substr(0, error.rfind(',', claim)));
}

}  // namespace

Overlord::Overlord(const Epoch& epoch, MetadataStore& metadata, Notices notices, Janitor& janitor,
                   const OverlordOptions& options)
    : epoch_(epoch),
      notice_name_(fmt::format("overlord#{}", epoch.number)),
      metadata_(metadata),
      notices_(notices),
      janitor_(janitor),
      table_(metadata, epoch, [this](const ActiveTask& task) { tidy_up_after(task); }),
      streams_(epoch, metadata, notices, [this](ChangeId change) { announce_change(change); }),
      losses_(options.worker_grace),
      upkeep_(options.upkeep),
      compactor_(
          std::make_unique<Compactor>(epoch, metadata, notices, *this, upkeep_.value_or(Upkeep()))),
      duty_("Overlord", [this] { run_round(); }),
      supervisors_(epoch, metadata, notices,
                   {.variables = options.allowed_environment, .read_roots = options.read_roots},
                   task_office()) {
  duty_.watch(worker_notices(notices_));
  duty_.watch(notices_.stuck());
  duty_.watch(notices_.brokers());
  duty_.watch(notices_.changes());
  duty_.start();
  supervisors_.start();
  if (upkeep_) compactor_->start();
}

Overlord::~Overlord() {
  compactor_->stop();
  supervisors_.stop();
  duty_.stop();
  for (const std::string& worker : posted_ | std::views::keys) {
    task_queues(notices_, worker).remove(notice_name_);
  }
  notices_.changes().remove(notice_name_);
}

std::string Overlord::submit(std::string_view spec_json) {
  TaskSummary summary = summarise_task(spec_json);
  TaskRecord record = {.id = summary.id.value_or(new_task_id(summary.type, summary.datasource)),
                       .type = summary.type,
                       .datasource = summary.datasource};
  if (record.id.empty() || record.id.size() > kTaskIdBytesMax) {
    fail(ErrorKind::kInvalidInput, "A task's id must have 1 to {} bytes.", kTaskIdBytesMax);
  }
  as_leader([&] {
    record.created_at = next_creation_time();
    record.lacks_lock = waits_for_lock(table_.read(), make_active(record, std::move(summary)));
    duty_.wake();  // Whatever becomes of the write: a commit that fails may have happened.
    try {
      table_.write([&] { metadata_.add_task(epoch_, record, spec_json); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
      fail(error.kind(), "{} Task {} will run if it was stored even so: check its status first.",
           error.what(), record.id);
    }
  });
  return record.id;
}

void Overlord::shut_down(const std::string& id) {
  as_leader([&] { fail_task(id, "The task was shut down on request, and published nothing."); });
}

std::vector<ActiveTask> Overlord::active_tasks() {
  std::vector<ActiveTask> tasks;
  as_leader([&] { tasks = table_.read(); });
  return tasks;
}

void Overlord::as_leader(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  while_leading(metadata_, epoch_, body);
}

TaskOffice Overlord::task_office() {
  const auto add_task = [this](const TaskRecord& task, const std::string& spec_json) {
    as_leader([&] {
      duty_.wake();
      table_.write([&] { metadata_.add_task(epoch_, task, spec_json); });
    });
  };
  return {
      .active_tasks = std::bind_front(&Overlord::active_tasks, this),
      .add_task = add_task,
      .fail_task = [this](const std::string& id,
                          std::string_view why) { as_leader([&] { fail_task(id, why); }); },
      .announce_change = [this](ChangeId change) { as_leader([&] { announce_change(change); }); }};
}

// The times of creation give the order of the queue, whatever the clock does.
Millis Overlord::next_creation_time() {
  const std::vector<ActiveTask> tasks = table_.read();
  return std::max(current_time(), tasks.empty() ? 0 : tasks.back().record.created_at + 1);
}

void Overlord::run_round() {
  std::vector<WorkerNotice> workers;
  try {
    workers = worker_notices(notices_).list();
  } catch (const Error&) {
    losses_.start_afresh();
    throw;
  }
  const std::scoped_lock lock(mutex_);
  end_lost_tasks(workers);
  end_published_tasks();
  revoke_locks();
  start_tasks(workers);
  make_way_for_users();
  post_queues(workers);
  ask_for_clean_up();
  if (term_.millis() >= next_sweep_) {
    janitor_.sweep();
    next_sweep_ = term_.millis() + kMillisPerHour;
  }
}

void Overlord::ask_for_clean_up() {
  if (!upkeep_) return;
  const Millis now = term_.millis();
  if (now >= next_clean_up_) {
    janitor_.clean_up(epoch_, *upkeep_);
    // Even if nothing may be removed, deep storage is marked as this installation's.
    next_clean_up_ =
        now + (upkeep_->clean_up_period > 0 ? upkeep_->clean_up_period : kMillisPerHour);
  }
  duty_.wake_within(next_clean_up_ - now);
}

void Overlord::end_lost_tasks(const std::vector<WorkerNotice>& workers) {
  const Millis now = term_.millis();
  for (const auto& [id, error] : losses_.find(table_.read(), workers, now)) fail_task(id, error);
  if (const auto deadline = losses_.next_deadline()) duty_.wake_within(*deadline - now + 1);
}

void Overlord::end_published_tasks() {
  const std::vector<ActiveTask> tasks = table_.read();
  for (const TaskRecord& task : tasks | std::views::transform(&ActiveTask::record)) {
    if (task.state != TaskState::kPublished) continue;
    announce_change(task.publication);  // Its Overlord, or its commit, may have died before that.
    if (const std::optional<ChangeId> due = metadata_.due_since(task.publication)) {
      const auto lags = [&](const BrokerNotice& broker) { return broker.newest_view < *due; };
      if (std::ranges::any_of(notices_.brokers().list(), lags)) continue;
      table_.write([&] { metadata_.succeed_task(epoch_, task.id); });
      ended_tasks.add({{"status", "success"}});
      log_info("Task {} succeeded in {} ms.", task.id, current_time() - task.started_at);
      continue;
    }
    // It would hold its lock for ever, even against a task that could replace the segment.
    for (const auto& [publication, reason] : notices_.stuck().list()) {
      if (publication != task.publication) continue;
      fail_task(task.id, "The task's rows were all withdrawn. " + reason);
    }
  }
}

void Overlord::revoke_locks() {
  const std::vector<ActiveTask> tasks = table_.read();
  for (const auto& [loser, winner] : plan_revocations(tasks)) {
    fail_task(tasks[loser].record.id,
              fmt::format("The task's lock, of priority {}, was revoked for task {}, of priority "
                          "{}. It published nothing. Submit it again.",
                          tasks[loser].lock.priority, tasks[winner].record.id,
                          tasks[winner].lock.priority));
  }
}

void Overlord::start_tasks(const std::vector<WorkerNotice>& workers) {
  const std::vector<ActiveTask> tasks = table_.read();
  std::vector<std::pair<std::string, bool>> marks;
  for (const ActiveTask& task : tasks) {
    const TaskRecord& record = task.record;
    if (record.state == TaskState::kWaiting && record.lacks_lock != waits_for_lock(tasks, task)) {
      marks.emplace_back(record.id, !record.lacks_lock);
    }
  }
  if (!marks.empty()) table_.write([&] { metadata_.mark_lacking_locks(epoch_, marks); });
  for (const auto& [task, worker] : plan_starts(tasks, workers)) {
    table_.write([&] {
      metadata_.start_task(epoch_, tasks[task].record.id, workers[worker].address,
                           workers[worker].run);
    });
  }
}

// One at a time: the next round sees whether another must.
void Overlord::make_way_for_users() {
  const std::vector<ActiveTask> tasks = table_.read();
  const auto lacks_slot = [&](const ActiveTask& task) {
    return task.record.state == TaskState::kWaiting && !task.lane && !task.supervises &&
           !is_automatic_compaction(task.record.id) && !waits_for_lock(tasks, task);
  };
  const auto automatic = std::ranges::find_if(tasks, [](const ActiveTask& task) {
    return task.record.state == TaskState::kRunning && is_automatic_compaction(task.record.id);
  });
  if (automatic == tasks.end() || std::ranges::none_of(tasks, lacks_slot)) return;
  fail_task(automatic->record.id, "It made way for a task that had no slot.");
}

// Even an empty queue is posted: it stops whatever an earlier Overlord assigned and has failed.
void Overlord::post_queues(const std::vector<WorkerNotice>& workers) {
  const std::vector<ActiveTask> tasks = table_.read();
  for (const WorkerNotice& worker : workers) {
    std::vector<std::string> ids;
    for (const ActiveTask& task : tasks) {
      if (task.record.worker_run == worker.run) ids.push_back(task.record.id);
    }
    TaskQueue& queue = posted_[worker.address];
    if (queue.run == worker.run && queue.task_ids == ids) continue;
    queue = {.epoch = epoch_.number, .revision = ++revision_, .run = worker.run, .task_ids = ids};
    task_queues(notices_, worker.address).put(notice_name_, queue);
  }
  std::erase_if(posted_, [&](const auto& entry) {
    const bool gone = !std::ranges::contains(workers, entry.first, &WorkerNotice::address);
    if (gone) task_queues(notices_, entry.first).remove(notice_name_);
    return gone;
  });
}

void Overlord::fail_task(const std::string& id, std::string_view why) {
  duty_.wake();
  const std::optional<ActiveTask> task = table_.find(id);
  const std::string error = task && task->lane ? as_kafka_task_error(why) : std::string(why);
  std::optional<ChangeId> change;
  table_.write([&] { change = metadata_.fail_task(epoch_, id, error); });
  if (!change) return;
  if (task && task->record.parent.empty() && !task->lane) ended_tasks.add({{"status", "failed"}});
  log_warning("Task {} failed: {}", id, error);
  announce_change(*change);
}

void Overlord::announce_change(ChangeId change) {
  if (change <= announced_) return;
  announced_ = change;
  notices_.changes().put(notice_name_, change);
}

void Overlord::tidy_up_after(const ActiveTask& task) {
  choosers_.erase(task.record.id);
  if (task.lane) supervisors_.wake();
  if (is_automatic_compaction(task.record.id)) compactor_->wake();
  janitor_.remove_uploads(task.uploads);
  if (task.supervises) janitor_.sweep();
}

}  // namespace ogham
