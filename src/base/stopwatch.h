#pragma once

#include <cstdint>
#include <ctime>

#include "base/time.h"

namespace ogham {

/// Measures elapsed time on a clock that never steps.
class Stopwatch {
 public:
  std::uint64_t nanos() const { return now_nanos() - start_nanos_; }
  Millis millis() const { return static_cast<Millis>(nanos() / 1'000'000); }

  /// The nanoseconds so far, starting again from zero.
  std::uint64_t lap() {
    const std::uint64_t elapsed = nanos();
    start_nanos_ += elapsed;
    return elapsed;
  }

 private:
  static std::uint64_t now_nanos() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<std::uint64_t>((now.tv_sec * 1'000'000'000) + now.tv_nsec);
  }

  std::uint64_t start_nanos_ = now_nanos();
};

}  // namespace ogham
