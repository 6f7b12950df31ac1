#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/storage/local_files.h"
#include "protocol/task_notices.h"
#include "protocol/transport.h"
#include "roles/duty.h"
#include "roles/middle_manager/log_keeper.h"
#include "roles/task_launcher.h"

namespace ogham {

struct WorkerOptions {
  std::string address;
  std::uint32_t slots = 1;
  std::uint32_t stream_slots = 0;
  std::string scratch_folder;
  std::string log_folder;  // It should outlast a restart.
};

/// Keeps a Peon running for each task in its queue, and says when one exits. Destruction cancels
/// the Peons and waits for them. Thread-safe.
class MiddleManager final : public WorkerService {
 public:
  MiddleManager(WorkerOptions options, Notices notices, DeepStorage& storage, TaskLauncher launch);
  ~MiddleManager() override;

  const std::string& address() const { return options_.address; }
  bool is_enabled() const;
  std::vector<std::string> running_tasks() const;

  /// Fails a running task. Throws kNotFound for any other.
  void shut_down(const std::string& task_id);

  WorkerReply answer(const WorkerRequest& request) override;

 private:
  struct Task {
    std::unique_ptr<ScratchFolder> scratch;
    std::unique_ptr<RunningTask> peon;  // Null once it has exited.
    std::optional<std::string> error;   // Set then, or when it is shut down here.
  };

  void run_round();
  void withdraw();

  // These need the mutex.
  Task launch(const std::string& id);
  void look_after(const std::string& id, Task& task);
  bool is_assigned(const std::string& id) const;
  void announce();

  WorkerOptions options_;
  std::string run_;
  Notices notices_;
  TaskLauncher launch_;
  LogKeeper logs_;
  Duty duty_;  // Before the Peons, which wake it as they exit.

  mutable std::mutex mutex_;
  bool enabled_ = true;
  TaskQueue queue_;
  std::map<std::string, Task> tasks_;
  std::optional<WorkerNotice> announced_;
};

}  // namespace ogham
