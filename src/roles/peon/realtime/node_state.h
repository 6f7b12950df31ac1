#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "roles/peon/realtime/workshop.h"

// What the parts of a RealtimeNode share.

namespace ogham {

struct LiveSlot {
  struct Held {
    SharedPiece piece;
    std::shared_ptr<const ScratchFile> file;  // If it is on disk, and not yet in deep storage.
    bool is_merging = false;
  };

  /// What is published of the one piece that a slot of a closed sequence ends as.
  struct Final {
    SlotFile record;
    std::string key_stem;
  };

  Interval times;
  std::vector<Held> pieces;
  Stopwatch since_rows;
  std::optional<Final> final;
};

struct LiveSequence {
  enum class Step : std::uint8_t { kFilling, kMerging, kUploading, kPublishing, kHandingOff };

  SequenceId id = 0;
  Step step = Step::kFilling;
  LiveStage stage = LiveStage::kOpen;
  std::shared_ptr<const SinkSpec> spec;
  std::map<std::uint32_t, LiveSlot> slots;
  RowCounts counts;
  std::optional<std::string> state;
  std::function<void()> on_published;
  std::unique_ptr<LiveBoard::Posting> posting;

  LiveRows rows() const;
  /// Lets queries see it as it now is.
  void show() const;
};

struct NodeState;

/// A chore of a node. What it throws is trouble, and it is tried again; or else the node's failure.
class Errand {
 public:
  Errand(NodeState& node, ChoreQueue& queue, std::function<void()> round);

  /// Does not cut short the pause after trouble.
  void wake(Millis delay = 0) { chore_.wake(delay); }
  void stop() { chore_.stop(); }

 private:
  void run();
  void note_trouble(std::string trouble);

  NodeState& node_;
  std::function<void()> round_;
  Millis pause_ = 0;
  Stopwatch since_trouble_;
  Chore chore_;
};

struct NodeState {
  Workshop& workshop;
  const RealtimeOptions options;
  const std::string attempt;
  Cancellation cancellation{0};
  std::atomic<bool> is_stopping = false;

  mutable std::mutex mutex;           // For all that follows.
  std::list<LiveSequence> sequences;  // Oldest first. Only the last can be open.
  std::deque<RejectedRow> rejects;    // Not yet reported.
  std::map<const Errand*, std::string> troubles;
  std::optional<Error> failure;

  StreamReply call(StreamCall::Request request) const;
  void log(std::string_view sentence) const;
};

}  // namespace ogham
