#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/coordination/coordination.h"
#include "backends/metadata/records.h"
#include "base/error.h"
#include "protocol/message.h"

// What the roles tell one another through coordination. An address is "host:port", and names a
// process: one that restarts keeps it.

namespace ogham {

/// From every process, once it is ready.
struct MemberNotice {
  std::string address;
  std::vector<std::string> roles;  // As --roles spells them, with groups spelt out.
  Millis started_at = 0;
  std::string version;
  std::uint32_t threads = 0;
  std::uint64_t memory_bytes = 0;
};

/// From a Coordinator or an Overlord in office. If there are two, the higher epoch leads.
struct LeaderNotice {
  Epoch epoch;
  std::string address;
};

struct HistoricalNotice {
  std::string address;
  std::string run;  // New each time the Historical starts.
  std::string tier;
  std::int32_t priority = 0;  // Brokers prefer the highest.
  std::uint64_t capacity_bytes = 0;
  std::uint64_t capacity_segments = 0;
  std::uint64_t used_bytes = 0;
  /// It will carry out no more orders of Coordinators before this one.
  std::int64_t coordinator_epoch = 0;
  /// Of its pages of segments when it wrote this, so that a reader can tell when it has them all.
  std::vector<std::uint64_t> page_revisions;
};

/// Some of the segments that a server answers for.
struct SegmentPage {
  std::string address;
  std::string run;
  std::uint32_t number = 0;
  std::uint64_t revision = 0;
  std::vector<SegmentId> segments;  // Ascending.
};

/// The sequences that the realtime nodes of one process answer for.
struct LiveNotice {
  std::string address;
  std::vector<SequenceId> sequences;  // Ascending.
};

struct LoadOrder {
  SegmentId segment;
  std::optional<StoredFile> file;  // None to drop the segment.
};

/// What a Coordinator wants of one Historical, the most urgent first. An order stays until the
/// Coordinator sees its outcome.
struct LoadQueue {
  std::int64_t epoch = 0;
  std::string run;  // A Historical that has restarted waits for orders that are meant for it.
  std::vector<LoadOrder> orders;
};

struct LoadFailure {
  SegmentId segment;
  bool lasting = false;  // The file is damaged or gone, rather than out of reach.
  std::string reason;
};

/// A Historical's recent failures. Each stands until it is willing to try again.
struct LoadFailures {
  std::string address;
  std::vector<LoadFailure> failures;
};

/// From the Coordinator: a publication that will never become due unless an operator steps in.
struct StuckPublication {
  ChangeId publication = 0;
  std::string reason;  // A sentence that names a segment.
};

/// How far a Broker has followed the metadata store.
struct BrokerNotice {
  ChangeId newest_view = 0;  // New queries see every change up to this one.
  ChangeId oldest_view = 0;  // Running queries see at least this one.
};

/// A folder of coordination whose entries are all of one type.
template <typename Notice>
class NoticeFolder {
 public:
  NoticeFolder(Coordination& coordination, std::string path)
      : coordination_(coordination), path_(std::move(path)) {}

  void put(const std::string& name, const Notice& notice) const {
    coordination_.put(path_, name, encode_message(notice));
  }

  void remove(const std::string& name) const { coordination_.remove(path_, name); }

  /// In order of name. Throws kUnavailable while coordination is out of reach.
  std::vector<Notice> list() const {
    std::vector<Notice> notices;
    for (const auto& [name, bytes] : coordination_.list(path_)) {
      notices.push_back(decode_message<Notice>(*bytes));
    }
    return notices;
  }

  Coordination& coordination() const { return coordination_; }
  const std::string& path() const { return path_; }

 private:
  Coordination& coordination_;
  std::string path_;
};

/// The layout of coordination. That of tasks is in task_notices.h.
class Notices {
 public:
  explicit Notices(Coordination& coordination) : coordination_(coordination) {}

  Coordination& coordination() const { return coordination_; }

  NoticeFolder<MemberNotice> members() const { return {coordination_, "members"}; }
  NoticeFolder<LeaderNotice> leaders() const { return {coordination_, "leaders"}; }

  /// Whoever changes segments or rules in the metadata store says so here, to wake its readers.
  NoticeFolder<ChangeId> changes() const { return {coordination_, "changes"}; }

  NoticeFolder<HistoricalNotice> historicals() const { return {coordination_, "historicals"}; }
  NoticeFolder<SegmentPage> served() const { return {coordination_, "served"}; }
  NoticeFolder<LiveNotice> live() const { return {coordination_, "live"}; }
  /// An entry for each Coordinator that believes it leads, named by its epoch.
  NoticeFolder<LoadQueue> load_queues(const std::string& historical) const {
    return {coordination_, "load-queues/" + historical};
  }
  NoticeFolder<LoadFailures> load_failures() const { return {coordination_, "load-failures"}; }
  NoticeFolder<StuckPublication> stuck() const { return {coordination_, "stuck"}; }

  NoticeFolder<BrokerNotice> brokers() const { return {coordination_, "brokers"}; }

 private:
  Coordination& coordination_;
};

}  // namespace ogham
