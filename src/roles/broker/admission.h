#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

#include "base/cancellation.h"

namespace ogham {

/// The section [query] of the configuration.
struct AdmissionLimits {
  std::uint32_t running = 32;
  std::uint32_t waiting = 256;
  Millis wait = 30 * kMillisPerSecond;
};

/// Bounds the queries that run at once. The others wait, and start in order of priority and then of
/// arrival. Those with a priority below 0 share half of the places. Thread-safe.
class Admission {
 public:
  /// A place among those that run.
  class Turn {
   public:
    /// Throws kCapacity if the line is full of queries that rank as high, if one that ranks higher
    /// takes its place in the line, or if it waits too long.
    Turn(Admission& admission, std::int64_t priority, const Cancellation& cancellation);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Admission& admission_;
    std::int64_t priority_;
  };

  struct Load {
    std::size_t running = 0;
    std::size_t waiting = 0;
  };

  explicit Admission(AdmissionLimits limits) : limits_(limits) {}

  Load load() const;

 private:
  struct Waiter {
    enum class Verdict : std::uint8_t { kNone, kAdmitted, kRefused };

    std::int64_t priority = 0;
    Verdict verdict = Verdict::kNone;
    std::condition_variable decided;
  };

  // These need the mutex.
  bool take_place(std::int64_t priority);
  void wait_in_line(std::unique_lock<std::mutex>& lock, std::int64_t priority,
                    const Cancellation& cancellation);
  void give_up_place(std::int64_t priority);

  AdmissionLimits limits_;
  mutable std::mutex mutex_;
  std::uint32_t running_ = 0;
  std::uint32_t running_low_ = 0;
  std::list<Waiter*> line_;  // The next first. None of them could run now.
};

}  // namespace ogham
