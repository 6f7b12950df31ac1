#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "backends/metadata/stream_store.h"

// What a realtime node asks of the Overlord, as plain values. StreamStore says what each does.

namespace ogham {

struct Done {};

/// Answered with the SequenceRecord.
struct BeginSequence {
  std::string lane;
  std::int64_t number = 0;
  Positions start;
};

/// Answered with SlotGrants.
struct AllocateSlots {
  SequenceId sequence = 0;
  std::vector<SlotWish> wishes;
  std::vector<Field> fields;  // The time, the dimensions, the metrics.
  std::uint32_t metrics = 0;
};

/// Answered with whether every Broker has seen the change, after waiting up to a second for that.
struct AwaitBrokers {
  ChangeId change = 0;
};

/// Answered with the SequenceRecord. Only for a lane without replicas: a supervisor closes the
/// others.
struct CloseSequence {
  SequenceId sequence = 0;
  Positions end;
};

/// Answered with PublishedKeys, which are another replica's if that came first.
struct PublishSequence {
  SequenceId sequence = 0;
  SequenceOutput output;
};

struct PublishedKeys {
  std::vector<std::string> keys;
};

/// Answered at once with a HandOff.
struct CheckHandOff {
  SequenceId sequence = 0;
};

struct HandOff {
  bool done = false;  // No Broker will ask the node for the sequence again.
  std::uint64_t unloaded_rows = 0;
};

struct ReportRejects {
  std::vector<RejectedRow> rows;
};

/// Any of them can be repeated, and should be after kUnavailable. kConflict means that the caller
/// has been fenced off: its task has failed, the stream has another owner, or the sequence has been
/// abandoned.
struct StreamCall {
  using Request = std::variant<BeginSequence, AllocateSlots, AwaitBrokers, CloseSequence,
                               PublishSequence, CheckHandOff, ReportRejects>;

  std::string stream;
  std::string owner;  // Empty from a task.
  Request request;
};

using StreamReply = std::variant<Done, bool, SequenceRecord, SlotGrants, PublishedKeys, HandOff>;

}  // namespace ogham
