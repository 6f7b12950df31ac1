#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/stopwatch.h"
#include "roles/live_board.h"

namespace ogham {

/// Keeps live rows as a query first saw them, for its later fragments. Thread-safe.
class LivePins {
 public:
  using Sequences = std::map<SequenceId, std::shared_ptr<const LiveRows>>;

  /// Adds those of `current` that the pin lacks, and returns all that it has.
  Sequences hold(const std::string& pin, const Sequences& current);
  void release(const std::string& pin);

  /// Releases those whose Broker must have died.
  void release_stale();

 private:
  struct Held {
    Sequences sequences;
    Stopwatch unused_for;
  };

  std::mutex mutex_;
  std::map<std::string, Held> pins_;
};

}  // namespace ogham
