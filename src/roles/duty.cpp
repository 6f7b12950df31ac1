#include "roles/duty.h"

#include <utility>

#include "roles/log.h"

namespace ogham {
namespace {

constexpr Millis kRetryMillis = 1000;

}  // namespace

Duty::Duty(std::string role, std::function<void()> round, Millis period)
    : role_(std::move(role)), round_(std::move(round)), period_(period) {}

Duty::~Duty() {
  stop();
}

void Duty::start() {
  round_();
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

bool Duty::wait(Millis longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::milliseconds(longest),
                    [this] { return woken_ || stopped_; });
  woken_ = false;
  return !stopped_;
}

void Duty::run() {
  for (Millis pause = period_; wait(pause);) {
    try {
      round_();
      pause = period_;
    } catch (const std::exception& error) {
      log_warning("The {} will try again: {}", role_, error.what());
      pause = kRetryMillis;
    }
  }
}

}  // namespace ogham
