#pragma once

#include <atomic>

#include "base/stopwatch.h"
#include "base/time.h"

namespace ogham {

/// Tells running work to stop, on request or when its time is up. Thread-safe.
class Cancellation {
 public:
  /// The time counts from now; 0 means no limit.
  explicit Cancellation(Millis timeout = 0) : timeout_(timeout) {}

  void cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  /// Throws kCancelled or kTimeout if the work should stop. Cheap enough for every batch.
  void check() const;

  /// The time left, at least 1; or 0 if there is no limit.
  Millis remaining() const;

 private:
  Millis timeout_;
  Stopwatch stopwatch_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace ogham
