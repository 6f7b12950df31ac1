#include "roles/duty.h"

#include <algorithm>
#include <utility>

#include "backends/log.h"

namespace ogham {
namespace {

constexpr Millis kRetryMillis = 500;

}  // namespace

Duty::Duty(std::string role, std::function<void()> round, Millis period)
    : role_(std::move(role)), round_(std::move(round)), period_(period), pause_(period) {}

Duty::~Duty() {
  stop();
}

void Duty::start() {
  round_();
  thread_ = std::thread([this] { run(); });
}

void Duty::start_in_background() {
  wake();
  thread_ = std::thread([this] { run(); });
}

void Duty::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Duty::wake() {
  {
    const std::scoped_lock lock(mutex_);
    woken_ = true;
  }
  changed_.notify_one();
}

void Duty::wake_within(Millis delay) {
  pause_ = std::min(pause_, delay);
}

bool Duty::wait(Millis longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::milliseconds(longest),
                    [this] { return woken_ || stopped_; });
  woken_ = false;
  return !stopped_;
}

void Duty::run() {
  std::string complaint;  // An outage is logged once, not at every try.
  while (wait(pause_)) {
    pause_ = period_;
    try {
      round_();
      if (!std::exchange(complaint, {}).empty()) log_info("The {} is working again.", role_);
    } catch (const std::exception& error) {
      if (std::exchange(complaint, error.what()) != error.what()) {
        log_warning("The {} will try again: {}", role_, error.what());
      }
      wake_within(kRetryMillis);
    }
  }
}

}  // namespace ogham
