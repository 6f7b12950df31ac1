#include "roles/peon/push/push_stream.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "backends/log.h"
#include "net/error_reply.h"

namespace ogham {
namespace {

constexpr std::chrono::seconds kTurnPatience{20};
constexpr std::chrono::milliseconds kPollPause{2};
constexpr Millis kRoomPatienceMillis = 500;
constexpr Millis kReplayPauseMin = 250;
constexpr Millis kReplayPauseMax = kMillisPerMinute;

/// Whether the node is still in step with its log and the Overlord after such an error.
bool is_passing(const Error& error) {
  return error.kind() == ErrorKind::kUnavailable || error.kind() == ErrorKind::kCancelled ||
         error.kind() == ErrorKind::kIo;
}

[[noreturn]] void fail_fenced(const LogPlace& place) {
  fail(ErrorKind::kUnavailable, "The log of {} on this server has been abandoned. Try again.",
       place.datasource);
}

[[noreturn]] void fail_busy(ErrorKind kind, const LogPlace& place) {
  fail(kind, "The log of {} has been busy for {} s, so nothing was done. Try again.",
       place.datasource, kTurnPatience.count());
}

}  // namespace

PushStream::PushStream(const PushResources& resources, LogPlace place, std::string folder,
                       Presence& presence)
    : resources_(resources),
      folder_(std::move(folder)),
      owner_(std::move(place), resources.call_overlord, presence) {}

std::shared_ptr<const PushSpec> PushStream::spec() {
  std::unique_lock lock(mutex_);
  if (!node_) {
    lock.unlock();
    take_turn([this] { resume(); });
    lock.lock();
  }
  return spec_;
}

void PushStream::change_spec(std::shared_ptr<const PushSpec> spec) {
  take_turn([&] {
    with_node([&](LoggedNode& node) {
      owner_.call(ConfirmOwner());  // Without an Overlord, the change would hold up every push.
      node.change_spec(std::move(spec));
    });
  });
}

void PushStream::await_room() const {
  for (const Stopwatch waited;; std::this_thread::sleep_for(kPollPause)) {
    const std::scoped_lock lock(mutex_);
    if (!node_ || !node_->is_overloaded()) return;
    if (waited.millis() < kRoomPatienceMillis) continue;
    const std::string trouble = node_->status().node.trouble;
    fail(ErrorKind::kCapacity,
         "Rows for {} are arriving faster than they can be published, so nothing was stored. Try "
         "again.{}{}",
         place().datasource, trouble.empty() ? "" : " ", trouble);
  }
}

void PushStream::push(PushedBatch& batch) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(&batch);
  const std::uint64_t group = groups_taken_ + 1;
  const bool in_time = turn_ended_.wait_for(lock, kTurnPatience, [&] {
    return groups_written_ >= group || (!has_writer_ && chores_waiting_ == 0);
  });
  if (groups_taken_ >= group) {
    turn_ended_.wait(lock, [&] { return groups_written_ >= group; });
  } else if (in_time) {
    write_waiting(lock);
  } else {
    std::erase(waiting_, &batch);
    fail_busy(ErrorKind::kCapacity, place());
  }
  if (batch.failure) std::rethrow_exception(batch.failure);
}

void PushStream::write_waiting(std::unique_lock<std::mutex>& lock) {
  const std::vector<PushedBatch*> group = std::exchange(waiting_, {});
  ++groups_taken_;
  has_writer_ = true;
  lock.unlock();
  try {
    with_node([&](LoggedNode& node) { node.write(group); });
  } catch (...) {
    for (PushedBatch* batch : group) batch->failure = std::current_exception();
  }
  lock.lock();
  ++groups_written_;
  has_writer_ = false;
  turn_ended_.notify_all();
}

void PushStream::take_turn(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  ++chores_waiting_;
  const bool in_time = turn_ended_.wait_for(lock, kTurnPatience, [this] { return !has_writer_; });
  --chores_waiting_;
  if (!in_time) fail_busy(ErrorKind::kUnavailable, place());
  has_writer_ = true;
  lock.unlock();

  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  has_writer_ = false;
  turn_ended_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void PushStream::with_node(const std::function<void(LoggedNode&)>& work) {
  resume();
  std::optional<Error> failure;
  try {
    work(*node_);
  } catch (const std::exception& exception) {
    failure = as_error(exception);
  }
  if (failure && !is_passing(*failure)) {
    drop_node(failure->what());
    fail(ErrorKind::kUnavailable, "{} Try again.", failure->what());
  }
  const std::scoped_lock lock(mutex_);
  spec_ = node_->spec();
  const std::string trouble = failure ? failure->what() : "";
  if (std::exchange(trouble_, trouble) != trouble && failure) {
    log_warning("Push to {} is held up: {}", place().datasource, trouble);
  }
  if (failure) throw Error(*failure);
}

void PushStream::resume() {
  if (is_fenced_) fail_fenced(place());
  if (node_) {
    const std::optional<Error> failure = node_->status().node.failure;
    if (!failure) return;
    drop_node(failure->what());
  }

  StreamProgress progress;
  try {
    progress = std::get<StreamProgress>(owner_.call(ResumeStream()));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConflict && error.kind() != ErrorKind::kNotFound) throw;
    is_fenced_ = true;
    fail_fenced(place());
  }
  if (since_failure_.millis() < pause_after_failure_)
    throw Error(ErrorKind::kUnavailable, trouble_);
  try {
    auto node = std::make_unique<LoggedNode>(resources_, owner_, folder_, progress);
    const std::scoped_lock lock(mutex_);
    spec_ = node->spec();
    node_ = std::move(node);
    trouble_.clear();
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    if (is_passing(error) && error.kind() != ErrorKind::kIo) throw;
    drop_node(fmt::format(
        "The rows pushed to {} cannot be replayed. {} Put that right, or give up the unpublished "
        "rows with POST /ogham/v1/ingest/DATASOURCE/abandon.",
        place().datasource, error.what()));
    throw Error(ErrorKind::kUnavailable, trouble_);
  }
}

// A fault that lasts is met less and less often, since each try may read the whole log.
void PushStream::drop_node(std::string trouble) {
  const bool recurs = since_failure_.millis() < 2 * kReplayPauseMax && nodes_dropped_ > 0;
  pause_after_failure_ =
      recurs ? std::clamp(2 * pause_after_failure_, kReplayPauseMin, kReplayPauseMax) : 0;
  since_failure_ = {};
  if (trouble != trouble_) log_warning("Push to {} has stopped: {}", place().datasource, trouble);

  std::unique_ptr<LoggedNode> dropped;  // Its destructor waits, so that runs after the unlock.
  const std::scoped_lock lock(mutex_);
  dropped = std::move(node_);
  trouble_ = std::move(trouble);
  ++nodes_dropped_;
}

void PushStream::flush(const std::function<void()>& check) {
  std::size_t closed = 0;
  std::uint64_t nodes_dropped = 0;
  take_turn([&] {
    with_node([&](LoggedNode& node) {
      if (node.status().is_open) owner_.call(ConfirmOwner());
      node.close();
      closed = node.status().closed;
      nodes_dropped = nodes_dropped_;
    });
  });
  for (;; std::this_thread::sleep_for(kPollPause)) {
    check();
    const std::scoped_lock lock(mutex_);
    if (nodes_dropped_ != nodes_dropped) {
      fail(ErrorKind::kUnavailable, "The flush was interrupted. Try again. {}", trouble_);
    }
    const LoggedNode::Status now = node_->status();
    if (now.closed >= closed + now.node.unpublished + now.node.handing_off) return;
  }
}

AbandonedLog PushStream::abandon() {
  AbandonedLog abandoned;
  take_turn([&] {
    if (!node_ && nodes_dropped_ == 0) {
      fail(ErrorKind::kConflict,
           "The log of {} has yet to be replayed, and may be sound. Try again.",
           place().datasource);
    }
    if (node_) {
      const LoggedNode::Status now = node_->status();
      if (!now.node.failure && (now.is_open || now.node.unpublished + now.node.handing_off > 0)) {
        fail(ErrorKind::kConflict,
             "The log of {} is sound, and has rows that are not handed off. Flush it first.",
             place().datasource);
      }
    }
    drop_node("Its log is being abandoned.");
    const AbandonLog request = {
        .datasource = place().datasource, .log = place().log, .given_up = true};
    abandoned =
        std::get<AbandonedLog>(call_about_stream(resources_.call_overlord, {.request = request}));
    is_fenced_ = true;
  });
  return abandoned;
}

void PushStream::look_after() {
  if (const Status now = status(); !now.running || now.running->node.failure) {
    take_turn([this] { resume(); });
  }
  // Pushes go on meanwhile, so they wait for a close only if an Overlord has just answered.
  try {
    if (is_due_to_close() || owner_.has_doubt_to_settle()) owner_.call(ConfirmOwner());
  } catch (const Error& error) {
    if (is_passing(error)) throw;
    take_turn([&] { drop_node(error.what()); });
  }
  if (!is_due_to_close()) return;
  take_turn([this] {
    with_node([](LoggedNode& node) {
      if (node.is_due_to_close()) node.close();
    });
  });
}

bool PushStream::is_due_to_close() const {
  const std::scoped_lock lock(mutex_);
  return node_ && node_->is_due_to_close();
}

PushStream::Status PushStream::status() const {
  const std::scoped_lock lock(mutex_);
  Status status = {.trouble = trouble_};
  if (node_) status.running = node_->status();
  if (status.running && status.trouble.empty()) status.trouble = status.running->node.trouble;
  if (status.trouble.empty() && !owner_.reaches_overlord()) {
    status.trouble = "The Overlord did not answer when last asked.";
  }
  return status;
}

}  // namespace ogham
