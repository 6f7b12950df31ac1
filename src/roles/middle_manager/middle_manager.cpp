#include "roles/middle_manager/middle_manager.h"

#include <set>
#include <utility>

#include "protocol/task_notices.h"
#include "roles/random_id.h"

namespace ogham {

MiddleManager::MiddleManager(const std::string& address, std::uint32_t slots, Notices notices,
                             TaskLauncher launch)
    : name_(address + "~" + random_id()),
      notices_(notices),
      launch_(std::move(launch)),
      duty_("MiddleManager", [this] { run_round(); }) {
  duty_.watch(task_queue(notices_, name_));
  duty_.start_in_background();
  worker_notices(notices_).put(name_, {.name = name_, .slots = slots, .address = address});
}

MiddleManager::~MiddleManager() {
  duty_.stop();
  for (const auto& [id, peon] : peons_) peon->cancel();
}

WorkerReply MiddleManager::answer(const WorkerRequest& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = peons_.find(request.task_id);
  if (found == peons_.end()) return std::nullopt;
  return found->second->report_json();
}

void MiddleManager::run_round() {
  std::set<std::string> assigned;
  for (const auto& [id] : task_queue(notices_, name_).list()) assigned.insert(id);

  const std::scoped_lock lock(mutex_);
  for (const std::string& id : assigned) {
    if (!peons_.contains(id)) peons_.emplace(id, launch_(id, [this] { duty_.wake(); }));
    const RunningTask& peon = *peons_.at(id);
    if (peon.has_exited()) task_exits(notices_).put(id, {.task_id = id, .error = peon.error()});
  }
  std::erase_if(peons_, [&](const auto& entry) {
    const auto& [id, peon] = entry;
    if (assigned.contains(id)) return false;
    peon->cancel();
    task_exits(notices_).remove(id);
    return peon->has_exited();
  });
}

}  // namespace ogham
