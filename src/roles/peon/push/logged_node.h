#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "ingest/log/log_file.h"
#include "roles/peon/push/push_spec.h"
#include "roles/peon/push/push_state.h"
#include "roles/peon/push/stream_owner.h"
#include "roles/peon/realtime/realtime_node.h"

namespace ogham {

/// One request's rows, on their way into the log or back out of it.
struct PushedBatch {
  LogLabel label;
  LogRecord record;
  std::optional<std::string> expanded;  // Of a body that is compressed.

  std::shared_ptr<const PushSpec> spec;  // By which the rows were read.
  StreamRows rows;

  Receipt receipt;
  bool is_repeat = false;  // The receipt is that of an earlier batch with its key.
  std::exception_ptr failure;

  std::string_view text() const { return expanded ? *expanded : record.body; }
  void read(std::shared_ptr<const PushSpec> by_spec, WorkerPool& pool);
};

/// What the pushed streams of a process share. All of it outlives them.
struct PushResources {
  OverlordCaller call_overlord;
  RealtimeHost& realtime;
  WorkerPool& pool;
  const Cancellation& stopping;
};

/// A realtime node whose rows are all in a log on this disk, in one file for each sequence. A file
/// is made before its sequence begins, sealed before that closes, and removed once that is
/// published. One thread at a time writes; the const methods are for any.
class LoggedNode {
 public:
  /// Replays the log from the stored position, and only then serves its rows.
  LoggedNode(const PushResources& resources, StreamOwner& owner, std::string folder,
             const StreamProgress& progress);

  /// For the writer.
  const std::shared_ptr<const PushSpec>& spec() const { return spec_; }

  /// Logs the batches with one sync and shows them to queries, except for repeats. Gives each a
  /// receipt or a failure. What it throws is the failure of all, though some may have been stored.
  void write(std::span<PushedBatch* const> batches);

  /// The new spec is in force once it is in the log, even if this then throws.
  void change_spec(std::shared_ptr<const PushSpec> spec);

  /// Ends the open sequence, if there is one. After a failure nothing can be written until a later
  /// try succeeds, since the Overlord may have stored the end.
  void close();

  bool is_due_to_close() const;
  bool is_overloaded() const { return node_.is_overloaded(); }

  struct Status {
    RealtimeNode::Status node;  // With the counts of all that was ever pushed.
    std::int64_t position = 0;
    std::int64_t published_position = 0;
    std::size_t closed = 0;  // How many sequences this node has closed.
    bool is_open = false;
  };
  Status status() const;

 private:
  // These are in logged_node_replay.cpp.
  void check_files(const StreamProgress& progress) const;
  void replay(const SequenceRecord& sequence);
  void replay(std::vector<PushedBatch>& batches);

  void open();
  void start(const SequenceRecord& sequence, Millis opened_at);
  void finish();
  void adopt(std::shared_ptr<const PushSpec> spec);
  bool settle_if_repeat(PushedBatch& batch) const;
  void store(std::span<PushedBatch* const> batches);
  RealtimeNode::Prepared prepare(std::span<PushedBatch* const> batches);
  void await_brokers(ChangeId change);
  void commit(RealtimeNode::Prepared rows, std::span<PushedBatch* const> batches);

  PushResources resources_;
  StreamOwner& owner_;
  std::string folder_;
  RowCounts earlier_counts_;
  PushState state_;
  std::shared_ptr<const PushSpec> spec_;

  SequenceId sequence_ = 0;
  std::optional<LogAppender> file_;
  std::uint64_t sequence_rows_ = 0;
  std::uint64_t sequence_bytes_ = 0;
  ChangeId replayed_change_ = 0;

  std::atomic<bool> is_open_ = false;
  std::atomic<bool> is_closing_ = false;
  std::atomic<bool> is_full_ = false;
  std::atomic<Millis> closes_at_ = 0;
  std::atomic<std::int64_t> position_;
  std::atomic<std::size_t> closed_ = 0;
  std::shared_ptr<std::atomic<std::int64_t>> published_position_;
  RealtimeNode node_;
};

}  // namespace ogham
