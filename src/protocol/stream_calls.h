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

// The rest are for pushed datasources. Each has one log, on the disk of one MiddleManager.

/// Answered with Done, if the caller still owns the stream.
struct ConfirmOwner {};

/// Answered with the owner's StreamProgress.
struct ResumeStream {};

struct StreamProgress {
  StreamRecord stream;
  std::vector<SequenceRecord> unpublished;  // In order.
};

/// Answered with a LogPlace. Neither this nor the next two name a stream or an owner.
struct LocateLog {
  std::string datasource;
  bool creates = false;  // Otherwise a datasource without a log is kNotFound.
};

struct LogPlace {
  std::string datasource;
  std::string stream;
  std::string disk;
  std::string log;
  std::string address;  // Of the MiddleManager that has the disk. Empty while it is down.

  std::string owner() const { return disk + "/" + log; }
};

/// Answered with the LogPlace of every log.
struct ListLogs {};

/// Answered with an AbandonedLog. Unless the MiddleManager that has the disk says here that it has
/// stopped using the log, that must be down.
struct AbandonLog {
  std::string datasource;
  std::string log;
  bool given_up = false;
};

struct AbandonedLog {
  LogPlace place;
  std::int64_t first_lost_position = 0;
  std::uint64_t lost_sequences = 0;
};

/// Any of them can be repeated, and should be after kUnavailable. kConflict means that the caller
/// has been fenced off: its task has failed, the stream has another owner, or the sequence has been
/// abandoned.
struct StreamCall {
  using Request = std::variant<BeginSequence, AllocateSlots, AwaitBrokers, CloseSequence,
                               PublishSequence, CheckHandOff, ReportRejects, ConfirmOwner,
                               ResumeStream, LocateLog, ListLogs, AbandonLog>;

  std::string stream;
  std::string owner;  // Empty from a task.
  Request request;
};

using StreamReply = std::variant<Done, bool, SequenceRecord, SlotGrants, PublishedKeys, HandOff,
                                 StreamProgress, LogPlace, std::vector<LogPlace>, AbandonedLog>;

}  // namespace ogham
