#include "net/ticker.h"

#include <utility>

namespace ogham {

Ticker::Subscription::Subscription(Ticker& ticker, std::function<void()> tick) : ticker_(ticker) {
  const std::scoped_lock lock(ticker.mutex_);
  place_ = ticker.ticks_.insert(ticker.ticks_.end(), std::move(tick));
  if (std::exchange(ticker.asleep_, false)) ticker.subscribed_.notify_one();
}

Ticker::Subscription::~Subscription() {
  const std::scoped_lock lock(ticker_.mutex_);
  ticker_.ticks_.erase(place_);
}

Ticker::Ticker() : thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Ticker::run(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPeriod{100};
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    for (const std::function<void()>& tick : ticks_) tick();
    asleep_ = ticks_.empty();
    subscribed_.wait(lock, stop, [this] { return !asleep_; });
    subscribed_.wait_for(lock, stop, kPeriod, [] { return false; });
  }
}

}  // namespace ogham
