#pragma once

#include <mutex>
#include <set>
#include <string>

#include "backends/log.h"

namespace ogham {

/// Logs each of a service's troubles once, however often it is met. Thread-safe.
class TroubleLog {
 public:
  void report(const std::string& message) {
    const std::scoped_lock lock(mutex_);
    if (reported_.insert(message).second) log_warning("{}", message);
  }

  /// Returns whether there were any.
  bool end() {
    const std::scoped_lock lock(mutex_);
    const bool had_any = !reported_.empty();
    reported_.clear();
    return had_any;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> reported_;
};

}  // namespace ogham
