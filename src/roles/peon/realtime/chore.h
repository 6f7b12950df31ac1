#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "base/time.h"

namespace ogham {

class Chore;

/// One thread, started when first needed, that runs chores in the order in which they fall due. It
/// outlives them. Thread-safe.
class ChoreQueue {
 public:
  ChoreQueue() = default;
  ~ChoreQueue();

  std::size_t size() const;
  void wake_all();

 private:
  friend class Chore;
  using Clock = std::chrono::steady_clock;

  /// Needs the mutex.
  void schedule(Chore& chore, Clock::time_point time);
  void run();

  mutable std::mutex mutex_;
  std::condition_variable due_changed_;
  std::condition_variable chore_ended_;
  std::set<Chore*> chores_;
  std::set<std::pair<Clock::time_point, Chore*>> due_;
  const Chore* running_ = nullptr;
  bool stopping_ = false;
  std::jthread thread_;  // Last, so that it is joined first.
};

/// Like a Duty, but with no thread of its own, so that one which sleeps costs nothing. Thread-safe.
class Chore {
 public:
  /// `round` does not throw.
  Chore(ChoreQueue& queue, std::function<void()> round);
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore();

  /// Asks for a round that begins after this call, and within about `delay`.
  void wake(Millis delay = 0);

  /// Waits for the round in progress, after which there are none. Not to be called from it.
  void stop();

 private:
  friend class ChoreQueue;

  ChoreQueue& queue_;
  std::function<void()> round_;
  std::optional<ChoreQueue::Clock::time_point> due_;
};

}  // namespace ogham
