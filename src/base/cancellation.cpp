#include "base/cancellation.h"

#include <algorithm>

#include "base/error.h"

namespace ogham {

void Cancellation::check() const {
  if (cancelled_.load(std::memory_order_relaxed)) {
    fail(ErrorKind::kCancelled, "The work was cancelled.");
  }
  if (timeout_ > 0 && stopwatch_.millis() >= timeout_) {
    fail(ErrorKind::kTimeout,
         "The query did not finish within {} ms. Narrow it, or raise timeout in its context.",
         timeout_);
  }
}

Millis Cancellation::remaining() const {
  return timeout_ == 0 ? 0 : std::max<Millis>(timeout_ - stopwatch_.millis(), 1);
}

}  // namespace ogham
