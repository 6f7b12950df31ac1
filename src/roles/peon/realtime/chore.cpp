#include "roles/peon/realtime/chore.h"

namespace ogham {

ChoreQueue::~ChoreQueue() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  due_changed_.notify_one();
}

std::size_t ChoreQueue::size() const {
  const std::scoped_lock lock(mutex_);
  return chores_.size();
}

void ChoreQueue::wake_all() {
  const std::scoped_lock lock(mutex_);
  for (Chore* chore : chores_) schedule(*chore, Clock::now());
}

void ChoreQueue::schedule(Chore& chore, Clock::time_point time) {
  if (!chores_.contains(&chore) || (chore.due_ && *chore.due_ <= time)) return;
  if (chore.due_) due_.erase({*chore.due_, &chore});
  chore.due_ = time;
  due_.emplace(time, &chore);
  if (!thread_.joinable()) thread_ = std::jthread([this] { run(); });
  if (due_.begin()->second == &chore) due_changed_.notify_one();
}

void ChoreQueue::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (due_.empty()) {
      due_changed_.wait(lock);
      continue;
    }
    const auto [time, chore] = *due_.begin();
    if (time > Clock::now()) {
      due_changed_.wait_until(lock, time);
      continue;
    }
    due_.erase(due_.begin());
    chore->due_.reset();
    running_ = chore;
    lock.unlock();
    chore->round_();
    lock.lock();
    running_ = nullptr;
    chore_ended_.notify_all();
  }
}

Chore::Chore(ChoreQueue& queue, std::function<void()> round)
    : queue_(queue), round_(std::move(round)) {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.chores_.insert(this);
}

Chore::~Chore() {
  stop();
}

void Chore::wake(Millis delay) {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.schedule(*this, ChoreQueue::Clock::now() + std::chrono::milliseconds(delay));
}

void Chore::stop() {
  std::unique_lock lock(queue_.mutex_);
  queue_.chores_.erase(this);
  if (const auto due = std::exchange(due_, std::nullopt)) queue_.due_.erase({*due, this});
  queue_.chore_ended_.wait(lock, [this] { return queue_.running_ != this; });
}

}  // namespace ogham
