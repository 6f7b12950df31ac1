#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "roles/peon/launchers.h"
#include "roles/peon/push/presence.h"
#include "roles/push_api.h"

namespace ogham {

/// What the owner of a pushed stream has to do with the Overlord, beyond its realtime node. A call
/// throws kConflict once the stream has another owner. Thread-safe.
class StreamOwner {
 public:
  StreamOwner(LogPlace place, OverlordCaller call_overlord, Presence& presence);

  const LogPlace& place() const { return place_; }

  StreamReply call(StreamCall::Request request);

  /// Asks the Overlord, unless the log cannot have been abandoned since that was last done.
  void make_sure();
  /// Whether asking now would spare make_sure() from doing so.
  bool has_doubt_to_settle();

  /// Whether the latest call was answered.
  bool reaches_overlord() const { return reaches_overlord_; }

 private:
  bool is_sure();

  LogPlace place_;
  OverlordCaller call_overlord_;
  Presence& presence_;
  std::atomic<bool> reaches_overlord_ = true;

  std::mutex mutex_;
  std::optional<Presence::Spell> confirmed_in_;
};

}  // namespace ogham
