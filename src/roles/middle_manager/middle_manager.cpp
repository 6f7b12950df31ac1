#include "roles/middle_manager/middle_manager.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/random_id.h"
#include "formats/excerpt.h"
#include "roles/task_log.h"
#include "roles/wait_while.h"

namespace ogham {
namespace {

// Exits share one notice, which must stay small. The task's log has the whole error.
constexpr std::size_t kErrorBytesMax = 2000;

}  // namespace

MiddleManager::MiddleManager(WorkerOptions options, Notices notices, DeepStorage& storage,
                             TaskLauncher launch)
    : options_(std::move(options)),
      run_(random_id()),
      notices_(notices),
      launch_(std::move(launch)),
      logs_(options_.log_folder, storage),
      duty_("MiddleManager", [this] { run_round(); }) {
  announce();
  duty_.watch(task_queues(notices_, address()));
  duty_.start_in_background();
}

MiddleManager::~MiddleManager() {
  duty_.stop();
  withdraw();
  for (const Task& task : tasks_ | std::views::values) {
    if (task.peon) task.peon->cancel();
  }
}

// The slots that the Peons are about to free must not be given to other tasks.
void MiddleManager::withdraw() {
  const NoticeFolder<WorkerNotice> workers = worker_notices(notices_);
  workers.remove(address());
  try {
    wait_while([&] { return std::ranges::contains(workers.list(), run_, &WorkerNotice::run); },
               kMillisPerSecond);
  } catch (const Error&) {
    return;  // Without coordination no task can be assigned either.
  }
}

bool MiddleManager::is_enabled() const {
  const std::scoped_lock lock(mutex_);
  return enabled_;
}

std::vector<std::string> MiddleManager::running_tasks() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [id, task] : tasks_) {
    if (task.peon) ids.push_back(id);
  }
  return ids;
}

// The Overlord fails the task on seeing its exit, and then takes it out of the queue.
void MiddleManager::shut_down(const std::string& task_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = tasks_.find(task_id);
  if (found == tasks_.end() || !found->second.peon) {
    fail(ErrorKind::kNotFound, "Task {} is not running on {}.", task_id, address());
  }
  found->second.error =
      fmt::format("The task was shut down on request at {}, and published nothing.", address());
  announce();
}

WorkerReply MiddleManager::answer(const WorkerRequest& request) {
  if (const auto* log = std::get_if<FetchLog>(&request)) {
    return logs_.read(task_log_name(log->task_id, run_), log->offset);
  }
  const std::scoped_lock lock(mutex_);
  if (const auto* report = std::get_if<FetchReport>(&request)) {
    const auto found = tasks_.find(report->task_id);
    if (found == tasks_.end() || !found->second.peon) return std::nullopt;
    return found->second.peon->report_json();
  }
  enabled_ = std::get<EnableWorker>(request).enabled;
  announce();
  return std::nullopt;
}

void MiddleManager::run_round() {
  {
    // First, since Peons come to an end during an outage of coordination too.
    const std::scoped_lock lock(mutex_);
    for (auto& [id, task] : tasks_) look_after(id, task);
    announce();
  }
  std::vector<TaskQueue> queues = task_queues(notices_, address()).list();

  const std::scoped_lock lock(mutex_);
  for (TaskQueue& queue : queues) {
    if (queue.run != run_) queue.task_ids.clear();
    if (std::tie(queue.epoch, queue.revision) > std::tie(queue_.epoch, queue_.revision)) {
      queue_ = std::move(queue);
    }
  }
  for (const std::string& id : queue_.task_ids) {
    if (!tasks_.contains(id)) tasks_.emplace(id, launch(id));
  }
  for (auto& [id, task] : tasks_) look_after(id, task);
  std::erase_if(tasks_, [this](const auto& entry) {
    return !entry.second.peon && !is_assigned(entry.first);
  });
  announce();
}

MiddleManager::Task MiddleManager::launch(const std::string& id) {
  const std::string log_name = task_log_name(id, run_);
  const std::string log_path = logs_.open(log_name);
  append_to_log(log_path, fmt::format("Task {} starts on {}.", id, address()));
  Task task;
  try {
    task.scratch = std::make_unique<ScratchFolder>(options_.scratch_folder);
    task.peon =
        launch_({.task_id = id, .scratch_folder = task.scratch->path(), .log_path = log_path},
                [this] { duty_.wake(); });
  } catch (const std::exception& error) {
    task.error = fmt::format("The task could not start on {}: {}", address(), error.what());
    append_to_log(log_path, *task.error);
    logs_.close(log_name);
  }
  return task;
}

void MiddleManager::look_after(const std::string& id, Task& task) {
  if (!task.peon) return;
  if (task.peon->has_exited()) {
    if (!task.error) task.error = excerpt(task.peon->error(), kErrorBytesMax);
    task.peon.reset();
    task.scratch.reset();
    logs_.close(task_log_name(id, run_));
  } else if (!is_assigned(id)) {
    task.peon->cancel();
    duty_.wake_within(kMillisPerSecond);
  }
}

bool MiddleManager::is_assigned(const std::string& id) const {
  return std::ranges::contains(queue_.task_ids, id);
}

void MiddleManager::announce() {
  WorkerNotice notice = {.address = address(),
                         .run = run_,
                         .slots = options_.slots,
                         .stream_slots = options_.stream_slots,
                         .enabled = enabled_};
  for (const auto& [id, task] : tasks_) {
    if (task.error) notice.exits.push_back({.task_id = id, .error = *task.error});
  }
  if (announced_ == notice) return;
  worker_notices(notices_).put(address(), notice);
  announced_ = std::move(notice);
}

}  // namespace ogham
