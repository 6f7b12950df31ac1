#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "roles/peon/push/logged_node.h"

namespace ogham {

/// A pushed datasource at its owner. It has no thread: callers take turns to be its writer, and a
/// request whose turn it is writes all that are waiting. Whatever needs the log replays it first if
/// need be, and throws kUnavailable while that cannot be done. Thread-safe.
class PushStream {
 public:
  PushStream(const PushResources& resources, LogPlace place, std::string folder,
             Presence& presence);

  const LogPlace& place() const { return owner_.place(); }

  std::shared_ptr<const PushSpec> spec();
  void change_spec(std::shared_ptr<const PushSpec> spec);

  /// Throws kCapacity if the realtime node is behind, and does not catch up within a moment.
  void await_room() const;

  /// Returns once the rows, which have been read, are synced and visible.
  void push(PushedBatch& batch);

  /// Publishes what has been pushed, and waits until Historicals serve it. `check` is called all
  /// along, and may throw.
  void flush(const std::function<void()>& check);

  /// Has the Overlord take the log away. Throws kConflict if it is sound and has rows to publish.
  AbandonedLog abandon();

  /// Does what is due in the background, such as closing the sequence.
  void look_after();
  bool is_due_to_close() const;

  /// Whether it has found that the log is no longer the datasource's. It then does no more.
  bool is_fenced() const { return is_fenced_; }

  struct Status {
    std::optional<LoggedNode::Status> running;
    std::string trouble;
  };
  Status status() const;

 private:
  /// Runs `work` as the writer, ahead of any pushes that are waiting.
  void take_turn(const std::function<void()>& work);
  void write_waiting(std::unique_lock<std::mutex>& lock);

  // These are for the writer.
  void with_node(const std::function<void(LoggedNode&)>& work);
  void resume();
  void drop_node(std::string trouble);

  PushResources resources_;
  std::string folder_;
  StreamOwner owner_;
  std::atomic<bool> is_fenced_ = false;

  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  bool has_writer_ = false;
  std::size_t chores_waiting_ = 0;
  std::vector<PushedBatch*> waiting_;
  std::uint64_t groups_taken_ = 0;
  std::uint64_t groups_written_ = 0;
  std::shared_ptr<const PushSpec> spec_;
  std::string trouble_;
  std::uint64_t nodes_dropped_ = 0;
  std::unique_ptr<LoggedNode> node_;  // Only the writer changes it, or uses it without the mutex.

  Stopwatch since_failure_;
  Millis pause_after_failure_ = 0;
};

}  // namespace ogham
