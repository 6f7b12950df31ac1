#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/coordination/coordination.h"
#include "backends/metadata/records.h"
#include "protocol/message.h"

// What the roles tell one another through coordination.

namespace ogham {

struct HistoricalNotice {
  std::string name;
};

/// From the Coordinator. The Historical removes it after announcing the outcome.
struct LoadOrder {
  SegmentId segment;
  std::optional<StoredFile> file;  // None to drop the segment.
};

/// Some of the segments that a server answers for.
struct ServedSegments {
  std::string server;
  std::vector<SegmentId> segments;
};

/// Stands until the Historical is willing to try again.
struct LoadFailure {
  std::string server;
  SegmentId segment;
  std::string reason;
};

/// How far a Broker has followed the metadata store.
struct BrokerNotice {
  ChangeId newest_view = 0;  // New queries see every change up to this one.
  ChangeId oldest_view = 0;  // Running queries see at least this one.
};

struct WorkerNotice {
  std::string name;  // New each time the MiddleManager starts.
  std::uint32_t slots = 0;
};

/// From the Overlord, which removes it to stop the task or once the task has ended.
struct TaskAssignment {
  std::string task_id;
};

/// A task's Peon has ended. Whether it published is for the metadata store to say.
struct TaskExit {
  std::string task_id;
  std::string error;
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

  std::vector<Notice> list() const {
    std::vector<Notice> notices;
    for (const std::string& bytes : coordination_.list(path_)) {
      notices.push_back(decode_message<Notice>(bytes));
    }
    return notices;
  }

  Coordination& coordination() const { return coordination_; }
  const std::string& path() const { return path_; }

 private:
  Coordination& coordination_;
  std::string path_;
};

/// The layout of coordination.
class Notices {
 public:
  explicit Notices(Coordination& coordination) : coordination_(coordination) {}

  /// Whoever changes segments in the metadata store says so here, to wake its readers.
  NoticeFolder<ChangeId> changes() const { return {coordination_, "changes"}; }

  NoticeFolder<HistoricalNotice> historicals() const { return {coordination_, "historicals"}; }
  NoticeFolder<LoadOrder> load_queue(const std::string& historical) const {
    return {coordination_, "load-queues/" + historical};
  }
  NoticeFolder<ServedSegments> served() const { return {coordination_, "served"}; }
  NoticeFolder<LoadFailure> load_failures() const { return {coordination_, "load-failures"}; }

  NoticeFolder<BrokerNotice> brokers() const { return {coordination_, "brokers"}; }

  NoticeFolder<WorkerNotice> workers() const { return {coordination_, "workers"}; }
  NoticeFolder<TaskAssignment> task_queue(const std::string& worker) const {
    return {coordination_, "task-queues/" + worker};
  }
  NoticeFolder<TaskExit> task_exits() const { return {coordination_, "task-exits"}; }

 private:
  Coordination& coordination_;
};

}  // namespace ogham
