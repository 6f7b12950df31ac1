#include "roles/broker/admission.h"

#include <algorithm>

#include <boost/scope/defer.hpp>

#include "base/error.h"

namespace ogham {
namespace {

constexpr std::chrono::milliseconds kCancellationCheckPeriod{50};

}  // namespace

Admission::Turn::Turn(Admission& admission, std::int64_t priority, const Cancellation& cancellation)
    : admission_(admission), priority_(priority) {
  std::unique_lock lock(admission.mutex_);
  if (!admission.take_place(priority)) admission.wait_in_line(lock, priority, cancellation);
}

Admission::Turn::~Turn() {
  const std::scoped_lock lock(admission_.mutex_);
  admission_.give_up_place(priority_);
}

Admission::Load Admission::load() const {
  const std::scoped_lock lock(mutex_);
  return {.running = running_, .waiting = line_.size()};
}

bool Admission::take_place(std::int64_t priority) {
  const bool is_low = priority < 0;
  if (running_ >= limits_.running || (is_low && running_low_ >= (limits_.running + 1) / 2)) {
    return false;
  }
  ++running_;
  if (is_low) ++running_low_;
  return true;
}

void Admission::wait_in_line(std::unique_lock<std::mutex>& lock, std::int64_t priority,
                             const Cancellation& cancellation) {
  using enum Waiter::Verdict;
  Waiter self = {.priority = priority};
  const auto ranks_lower = [&](const Waiter* other) { return other->priority < priority; };
  line_.insert(std::ranges::find_if(line_, ranks_lower), &self);
  const boost::scope::defer_guard leaving([&] { line_.remove(&self); });
  if (line_.size() > limits_.waiting) {
    line_.back()->verdict = kRefused;
    line_.back()->decided.notify_one();
    line_.pop_back();
  }
  for (const Stopwatch waited; self.verdict == kNone;) {
    cancellation.check();
    if (waited.millis() >= limits_.wait) {
      fail(ErrorKind::kCapacity,
           "The query waited {} ms (query.max_wait) behind others. Try again, or give it a higher "
           "priority.",
           limits_.wait);
    }
    self.decided.wait_for(lock, kCancellationCheckPeriod);
  }
  if (self.verdict == kAdmitted) return;
  fail(ErrorKind::kCapacity,
       "The Broker has its limit of {} waiting queries (query.max_waiting), and runs {} at once "
       "(query.max_running). Try again, or give this one a higher priority.",
       limits_.waiting, limits_.running);
}

void Admission::give_up_place(std::int64_t priority) {
  --running_;
  if (priority < 0) --running_low_;
  if (line_.empty() || !take_place(line_.front()->priority)) return;
  line_.front()->verdict = Waiter::Verdict::kAdmitted;
  line_.front()->decided.notify_one();
  line_.pop_front();
}

}  // namespace ogham
