#include "roles/peon/kafka/lane_link.h"

#include <chrono>
#include <utility>

#include "net/error_reply.h"

namespace ogham {
namespace {

/// Between heartbeats while the task waits for the end of its sequence.
constexpr std::chrono::milliseconds kUrgentPeriod(10);

}  // namespace

LaneLink::LaneLink(const TaskContext& context, OverlordCaller call_overlord, Millis period)
    : context_(context), call_overlord_(std::move(call_overlord)), period_(period) {
  auto orders = std::get<LaneOrders>(context.ask_overlord(Heartbeat{.joins = true}));
  cursor_.learn(orders.sequences);
  if (orders.pause) cursor_.pause();
  front_ = std::move(orders.front);
  thread_ = std::thread([this] { run(); });
}

LaneLink::~LaneLink() {
  stopping_.cancel();
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  urgency_.notify_one();
  thread_.join();
}

void LaneLink::with_cursor(const std::function<void(LaneCursor&)>& body) {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  const bool was_paused = cursor_.is_paused();
  body(cursor_);
  if (cursor_.is_paused() && !was_paused) urgency_.notify_one();
}

void LaneLink::await_news() {
  std::unique_lock lock(mutex_);
  news_.wait_for(lock, kUrgentPeriod);
}

void LaneLink::set_trouble(std::string trouble) {
  const std::scoped_lock lock(mutex_);
  trouble_ = std::move(trouble);
}

void LaneLink::halt() {
  const std::scoped_lock lock(mutex_);
  halted_ = true;
  urgency_.notify_one();
}

void LaneLink::run() {
  const Patience patience(stopping_, context_.log);
  try {
    for (std::unique_lock lock(mutex_); !stopped_;) {
      lock.unlock();
      patience.insist([this] { beat(); });
      news_.notify_all();
      lock.lock();
      if (stopped_) return;
      urgency_.wait_for(lock,
                        cursor_.is_paused() ? kUrgentPeriod : std::chrono::milliseconds(period_));
    }
  } catch (const std::exception& exception) {
    const std::scoped_lock lock(mutex_);
    failure_ = as_error(exception);
  }
}

void LaneLink::beat() {
  const RowCounts counts = context_.progress.totals().counts;
  std::unique_lock lock(mutex_);
  if (halted_) cursor_.pause();
  const Heartbeat heartbeat = {.open = cursor_.open_sequence(),
                               .paused = cursor_.is_paused(),
                               .halted = halted_,
                               .positions = cursor_.positions(),
                               .counts = counts,
                               .trouble = trouble_};
  lock.unlock();
  const auto orders = std::get<LaneOrders>(
      call_overlord_({.task_id = context_.place.task_id, .request = heartbeat}));
  lock.lock();
  cursor_.learn(orders.sequences);
  if (orders.pause) cursor_.pause();
}

}  // namespace ogham
