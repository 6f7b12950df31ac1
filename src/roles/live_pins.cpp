#include "roles/live_pins.h"

#include "base/time.h"

namespace ogham {
namespace {

constexpr Millis kStaleMillis = 10 * kMillisPerMinute;  // Twice a query's usual timeout.

}  // namespace

LivePins::Sequences LivePins::hold(const std::string& pin, const Sequences& current) {
  const std::scoped_lock lock(mutex_);
  Held& held = pins_[pin];
  held.sequences.insert_range(current);
  held.unused_for = {};
  return held.sequences;
}

void LivePins::release(const std::string& pin) {
  const std::scoped_lock lock(mutex_);
  pins_.erase(pin);
}

void LivePins::release_stale() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(pins_,
                [](const auto& pin) { return pin.second.unused_for.millis() > kStaleMillis; });
}

}  // namespace ogham
