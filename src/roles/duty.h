#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "base/time.h"
#include "protocol/notices.h"

namespace ogham {

/// A role's loop. A round looks at how things are and does what is needed, so any number of
/// changes need only one. A round that throws is logged and soon run again.
class Duty {
 public:
  /// Changes wake the duty; a round every `period` is only the safety net.
  Duty(std::string role, std::function<void()> round, Millis period = kMillisPerMinute);
  ~Duty();

  /// Runs the first round here, where its errors reach the caller, and the rest on a thread.
  void start();
  /// Runs every round on a thread, the first at once.
  void start_in_background();
  /// Waits for the round in progress, after which there are none. Waking stays harmless.
  void stop();

  /// Asks for a round that begins after this call. Thread-safe.
  void wake();
  /// Asks for another round within `delay`. Call from a round.
  void wake_within(Millis delay);

  /// Wakes the duty whenever the folder changes. Call before start(), or from a round.
  template <typename Notice>
  void watch(const NoticeFolder<Notice>& folder) {
    auto& watching = watches_[folder.path()];
    if (!watching) watching = folder.coordination().watch(folder.path(), [this] { wake(); });
  }

 private:
  void run();
  /// False once stopped.
  bool wait(Millis longest);

  std::string role_;
  std::function<void()> round_;
  Millis period_;
  Millis pause_;  // Before the next round.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopped_ = false;
  std::map<std::string, std::unique_ptr<Coordination::Watch>> watches_;
  std::thread thread_;
};

}  // namespace ogham
