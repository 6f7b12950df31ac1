#pragma once

#include <chrono>
#include <thread>

#include "base/stopwatch.h"

namespace ogham {

/// Polls, as for a notice to show a change. It returns in silence when its patience ends.
template <typename Condition>
void wait_while(const Condition& condition, Millis patience) {
  for (const Stopwatch waited; waited.millis() < patience && condition();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace ogham
