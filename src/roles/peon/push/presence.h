#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "backends/coordination/coordination.h"
#include "base/stopwatch.h"
#include "net/ticker.h"

namespace ogham {

/// Whether the cluster has seen this process all along. A log can be abandoned only while its host
/// is missing, so an owner that has been confirmed once in a spell of presence need not ask the
/// Overlord again. Thread-safe.
class Presence {
 public:
  struct Spell {
    std::uint64_t term = 0;
    std::uint64_t pauses = 0;

    bool operator==(const Spell&) const = default;
  };

  Presence(Coordination& coordination, Millis session_timeout);

  /// Empty while it cannot be sure of being seen.
  std::optional<Spell> spell();

 private:
  Millis pause_max_;  // After a longer one it may have lost its session without knowing yet.
  std::unique_ptr<Coordination::Candidacy> candidacy_;
  std::mutex mutex_;
  Stopwatch since_running_;
  std::uint64_t pauses_ = 0;
  Ticker ticker_;
  Ticker::Subscription ticks_;
};

}  // namespace ogham
