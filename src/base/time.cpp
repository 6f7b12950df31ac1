#include "base/time.h"

#include <ctime>

namespace ogham {

Millis current_time() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return (now.tv_sec * kMillisPerSecond) + (now.tv_nsec / 1'000'000);
}

}  // namespace ogham
