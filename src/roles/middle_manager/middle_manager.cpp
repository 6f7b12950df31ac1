#include "roles/middle_manager/middle_manager.h"

#include <set>
#include <utility>

namespace ogham {

MiddleManager::MiddleManager(std::string name, std::uint32_t slots, Notices notices,
                             TaskLauncher launch)
    : name_(std::move(name)),
      notices_(notices),
      launch_(std::move(launch)),
      duty_("MiddleManager", [this] { run_round(); }) {
  duty_.watch(notices_.task_queue(name_));
  duty_.start();
  notices_.workers().put(name_, {.name = name_, .slots = slots});
}

MiddleManager::~MiddleManager() {
  duty_.stop();
  for (const auto& [id, peon] : peons_) peon->cancel();
}

std::optional<std::string> MiddleManager::live_report(const std::string& task_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = peons_.find(task_id);
  if (found == peons_.end()) return std::nullopt;
  return found->second->report_json();
}

void MiddleManager::run_round() {
  std::set<std::string> assigned;
  for (const auto& [id] : notices_.task_queue(name_).list()) assigned.insert(id);

  const std::scoped_lock lock(mutex_);
  for (const std::string& id : assigned) {
    if (!peons_.contains(id)) peons_.emplace(id, launch_(id, [this] { duty_.wake(); }));
    const RunningTask& peon = *peons_.at(id);
    if (peon.has_exited()) notices_.task_exits().put(id, {.task_id = id, .error = peon.error()});
  }
  std::erase_if(peons_, [&](const auto& entry) {
    const auto& [id, peon] = entry;
    if (assigned.contains(id)) return false;
    peon->cancel();
    notices_.task_exits().remove(id);
    return peon->has_exited();
  });
}

}  // namespace ogham
