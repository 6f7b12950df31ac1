#pragma once

#include <functional>
#include <memory>
#include <string>

namespace ogham {

/// A Peon, as its MiddleManager sees it. Thread-safe. Destruction cancels it and waits for it.
class RunningTask {
 public:
  virtual ~RunningTask() = default;

  /// Asks it to stop soon. Call it again now and then: a process that is too slow is then killed.
  virtual void cancel() = 0;
  virtual bool has_exited() const = 0;
  /// Once it has exited: why it failed, or empty.
  virtual std::string error() const = 0;
  virtual std::string report_json() const = 0;
};

/// What a MiddleManager provides for one task. A plain value.
struct TaskPlace {
  std::string task_id;
  std::string scratch_folder;  // It exists, and is removed afterwards.
  std::string log_path;
};

/// Starts a Peon for a task. It calls `on_exit`, from any thread, once has_exited() is true.
using TaskLauncher = std::function<std::unique_ptr<RunningTask>(const TaskPlace& place,
                                                                std::function<void()> on_exit)>;

}  // namespace ogham
