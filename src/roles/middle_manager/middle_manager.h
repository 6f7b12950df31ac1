#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "protocol/transport.h"
#include "roles/duty.h"
#include "roles/task_launcher.h"

namespace ogham {

/// Keeps a Peon running for each task in its queue, and says when one exits. Destruction cancels
/// the Peons and waits for them.
class MiddleManager final : public WorkerService {
 public:
  MiddleManager(const std::string& address, std::uint32_t slots, Notices notices,
                TaskLauncher launch);
  ~MiddleManager() override;

  WorkerReply answer(const WorkerRequest& request) override;

 private:
  void run_round();

  std::string name_;  // Never used before: that is how the Overlord knows that a task was lost.
  Notices notices_;
  TaskLauncher launch_;
  Duty duty_;  // Before the Peons, which wake it as they exit.
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<RunningTask>> peons_;
};

}  // namespace ogham
