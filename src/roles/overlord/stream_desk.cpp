#include "roles/overlord/stream_desk.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "base/error.h"

namespace ogham {
namespace {

bool is_for_anyone(const StreamCall::Request& request) {
  return std::holds_alternative<AwaitBrokers>(request) ||
         std::holds_alternative<CheckHandOff>(request) ||
         std::holds_alternative<LocateLog>(request) || std::holds_alternative<ListLogs>(request) ||
         std::holds_alternative<AbandonLog>(request);
}

}  // namespace

StreamDesk::StreamDesk(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                       std::function<void(ChangeId)> announce)
    : epoch_(epoch),
      metadata_(metadata),
      store_(metadata),
      notices_(notices),
      logs_(epoch, metadata, notices),
      announce_(std::move(announce)),
      brokers_watch_(notices.coordination().watch(notices.brokers().path(), [this] {
        const std::scoped_lock lock(brokers_mutex_);
        ++broker_changes_;
        brokers_changed_.notify_all();
      })) {}

StreamReply StreamDesk::answer(const StreamCall& call, bool from_running_task) {
  if (is_for_anyone(call.request) || may_write(call, from_running_task)) {
    return std::visit([&](const auto& request) { return act(call.stream, request); }, call.request);
  }
  // A node that is refused deletes its uploads, so it must learn if an earlier try published them.
  if (const auto* publish = std::get_if<PublishSequence>(&call.request)) {
    metadata_.settle(epoch_);
    if (store_.sequence(publish->sequence).state == SequenceState::kPublished) {
      return PublishedKeys{store_.published_keys(publish->sequence)};
    }
  }
  fail(ErrorKind::kConflict, "{} may no longer write to the stream {}.",
       call.owner.empty() ? "This task has ended, and" : "This log was abandoned, and",
       call.stream);
}

bool StreamDesk::may_write(const StreamCall& call, bool from_running_task) {
  return store_.owner_of(call.stream) == call.owner && (!call.owner.empty() || from_running_task);
}

void StreamDesk::pause_for_brokers(ChangeId change) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  std::unique_lock lock(brokers_mutex_);
  for (;;) {
    const std::uint64_t seen = broker_changes_;
    lock.unlock();
    if (slowest_broker(&BrokerNotice::newest_view) >= change) return;
    lock.lock();
    if (!brokers_changed_.wait_until(lock, deadline, [&] { return broker_changes_ != seen; })) {
      return;
    }
  }
}

ChangeId StreamDesk::slowest_broker(ChangeId BrokerNotice::* view) const {
  ChangeId slowest = std::numeric_limits<ChangeId>::max();
  for (const BrokerNotice& broker : notices_.brokers().list()) {
    slowest = std::min(slowest, broker.*view);
  }
  return slowest;
}

StreamReply StreamDesk::act(const std::string& stream, const BeginSequence& request) {
  return store_.begin_sequence(
      epoch_,
      {.stream = stream, .lane = request.lane, .number = request.number, .start = request.start});
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const AllocateSlots& request) {
  SlotGrants grants =
      store_.allocate(epoch_, request.sequence, request.wishes, request.fields, request.metrics);
  announce_(grants.change);
  return grants;
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const AwaitBrokers& request) {
  announce_(request.change);  // The Overlord that made it may have died before saying so.
  return slowest_broker(&BrokerNotice::newest_view) >= request.change;
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const CloseSequence& request) {
  SequenceRecord closed = store_.close_sequence(epoch_, request.sequence, request.end);
  announce_(store_.latest_change());
  return closed;
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const PublishSequence& request) {
  announce_(store_.publish_sequence(epoch_, request.sequence, request.output).publication);
  return PublishedKeys{store_.published_keys(request.sequence)};
}

// A query that began before the Historicals took over may still come to the node.
StreamReply StreamDesk::act(const std::string& /*stream*/, const CheckHandOff& request) {
  const HandOffProgress progress = store_.hand_off_progress(request.sequence);
  if (!progress.since) return HandOff();
  announce_(*progress.since);
  return HandOff{.done = slowest_broker(&BrokerNotice::oldest_view) >= *progress.since,
                 .unloaded_rows = progress.unloaded_rows};
}

StreamReply StreamDesk::act(const std::string& stream, const ReportRejects& request) {
  store_.add_rejected_rows(epoch_, stream, request.rows);
  return Done();
}

StreamReply StreamDesk::act(const std::string& stream, const ConfirmOwner& /*request*/) {
  logs_.note_confirmation(stream);
  return Done();
}

// Before the two reads, a commit in doubt must have ended. After them, this Overlord must still
// lead, or another might have published between them.
StreamReply StreamDesk::act(const std::string& stream, const ResumeStream& /*request*/) {
  metadata_.settle(epoch_);
  StreamProgress progress = {.stream = store_.find_stream(stream).value(),
                             .unpublished = store_.unpublished_sequences(stream)};
  metadata_.settle(epoch_);
  logs_.note_confirmation(stream);
  return progress;
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const LocateLog& request) {
  return logs_.locate(request);
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const ListLogs& /*request*/) {
  return logs_.list();
}

StreamReply StreamDesk::act(const std::string& /*stream*/, const AbandonLog& request) {
  AbandonedLog abandoned = logs_.abandon(request);
  announce_(store_.latest_change());
  return abandoned;
}

}  // namespace ogham
