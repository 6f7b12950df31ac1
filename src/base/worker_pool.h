#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ogham {

/// The threads that all parallel work shares. After each task a thread turns to the youngest job,
/// so a short query overtakes a long one; keep tasks to milliseconds. Thread-safe.
class WorkerPool {
 public:
  using Task = std::function<void(std::size_t index, std::size_t worker)>;

  /// One job runs on at most `threads` threads, its caller's included.
  explicit WorkerPool(std::size_t threads);
  ~WorkerPool();

  std::size_t threads() const;

  /// Runs `task` for every index below `count`, started in ascending order, and waits for all.
  /// `worker` is below threads(), and no two tasks of this job hold the same one at once. The
  /// first exception stops further tasks and is rethrown. A task may start a job of its own.
  void run(std::size_t count, const Task& task);

 private:
  class Scheduler;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace ogham
