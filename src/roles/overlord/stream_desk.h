#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "backends/metadata/stream_store.h"
#include "protocol/notices.h"
#include "protocol/stream_calls.h"
#include "roles/overlord/log_registry.h"

namespace ogham {

/// Answers realtime nodes, for one term of an Overlord. It keeps nothing of its own, so a successor
/// goes on from the metadata store. All but pause_for_brokers() need the Overlord's mutex.
class StreamDesk {
 public:
  /// `announce` tells the cluster of a change.
  StreamDesk(const Epoch& epoch, MetadataStore& metadata, Notices notices,
             std::function<void(ChangeId)> announce);

  /// A call that bears no owner may write only if it is `from_running_task`.
  StreamReply answer(const StreamCall& call, bool from_running_task);

  /// Waits up to a second for every Broker to see the change.
  void pause_for_brokers(ChangeId change);

 private:
  bool may_write(const StreamCall& call, bool from_running_task);
  /// The lowest of that field, or more than any change if there is no Broker.
  ChangeId slowest_broker(ChangeId BrokerNotice::* view) const;

  StreamReply act(const std::string& stream, const BeginSequence& request);
  StreamReply act(const std::string& stream, const AllocateSlots& request);
  StreamReply act(const std::string& stream, const AwaitBrokers& request);
  StreamReply act(const std::string& stream, const CloseSequence& request);
  StreamReply act(const std::string& stream, const PublishSequence& request);
  StreamReply act(const std::string& stream, const CheckHandOff& request);
  StreamReply act(const std::string& stream, const ReportRejects& request);
  StreamReply act(const std::string& stream, const ConfirmOwner& request);
  StreamReply act(const std::string& stream, const ResumeStream& request);
  StreamReply act(const std::string& stream, const LocateLog& request);
  StreamReply act(const std::string& stream, const ListLogs& request);
  StreamReply act(const std::string& stream, const AbandonLog& request);

  Epoch epoch_;
  MetadataStore& metadata_;
  StreamStore store_;
  Notices notices_;
  LogRegistry logs_;
  std::function<void(ChangeId)> announce_;

  std::mutex brokers_mutex_;
  std::condition_variable brokers_changed_;
  std::uint64_t broker_changes_ = 0;
  std::unique_ptr<Coordination::Watch> brokers_watch_;
};

}  // namespace ogham
