#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/metadata/records.h"
#include "protocol/stream_calls.h"

// What the Overlord, the MiddleManagers and the Peons ask of one another, as plain values.

namespace ogham {

/// Answered with a TaskBrief.
struct FetchSpec {};

struct TaskBrief {
  std::string spec_json;        // For a subtask, that of its parent.
  std::string parent;           // Empty unless it is a subtask.
  std::string supervisor_json;  // Empty unless it is a Kafka task. It may hold secrets.
};

/// Answered with a LookupBrief. It needs no task.
struct FetchLookup {
  std::string name;
};

struct LookupBrief {
  std::optional<std::string> spec_json;
};

/// Answered with a ChunkGrant. It changes nothing: the task's lock keeps the answer true.
struct ChooseChunk {
  Millis time = 0;
  Interval preferred;
};

struct ChunkGrant {
  Interval rows;    // The times that belong here: the part of the chunk that is not hidden.
  SegmentId first;  // The next free partition.
  std::uint32_t core_partitions = 0;  // Of the set that is appended to.
};

/// The Overlord numbers each chunk's partitions afresh, in this order, so subtasks need not agree.
struct PublishSegments {
  std::vector<SegmentRecord> segments;
  std::string report_json;
  std::vector<Interval> cleared;  // Where it has no segment in these, tombstones hide older rows.
  /// For a task that has read its own datasource: streams' later publications are not replaced.
  std::optional<ChangeId> read_as_of;
};

/// Answered with SegmentList.
struct ListSegments {
  std::string datasource;
};

struct SegmentList {
  std::vector<SegmentRecord> segments;
};

struct StartSubtask {
  std::string id;
  std::string type;
};

/// Answered with the records of those that have ended.
struct CheckSubtasks {
  std::vector<std::string> ids;
};

/// From a subtask whose outcome is in deep storage, or a Kafka task that has handed all off.
struct FinishSubtask {
  std::string report_json;
};

/// Fails the task if it is still running. Answered with its record, which settles any doubt about
/// whether it has published.
struct GiveUp {
  std::string error;
  std::string report_json;
};

/// From a kill task, until no file is left. The first kills the segments that its spec names.
/// Answered with KillProgress.
struct KillSegments {
  std::vector<std::int64_t> removed_files;  // Of the last answer.
};

struct KillProgress {
  std::uint64_t killed_segments = 0;
  std::vector<std::int64_t> files;  // Some that no segment needs,
  std::vector<std::string> keys;    // and where they are.
};

/// From an undo task: publishes what its spec says.
struct PublishUndo {
  std::string report_json;
};

/// From a Kafka task to its supervisor, several times a second. Answered with LaneOrders.
struct Heartbeat {
  bool joins = false;   // It knows no sequence yet.
  SequenceId open = 0;  // The last that it knows, if it believes that to be open.
  /// It proposes `positions` as the end of that sequence, and will not pass them until it is
  /// closed.
  bool paused = false;
  bool halted = false;  // It can read no more, so no sequence should follow.
  Positions positions;
  RowCounts counts;
  std::string trouble;  // What holds up its publishing.
};

struct LaneOrders {
  /// Those that are new to the task or have closed, in order. Unless the last is open, none
  /// follows.
  std::vector<SequenceRecord> sequences;
  bool pause = false;  // The open one is being cut.
  Positions front;     // For a task that joins: how far the other replicas have read.
};

/// From a Peon to the Overlord. Any of them can be repeated, and should be after kUnavailable.
/// kConflict means that the task has been failed.
struct TaskAction {
  using Request = std::variant<FetchSpec, ListSegments, ChooseChunk, PublishSegments, StartSubtask,
                               CheckSubtasks, FinishSubtask, GiveUp, StreamCall, Heartbeat,
                               FetchLookup, KillSegments, PublishUndo>;

  std::string task_id;  // Empty for the StreamCall of a pushed datasource, which is no task.
  Request request;
};

using TaskActionReply =
    std::variant<Done, SegmentList, TaskBrief, ChunkGrant, TaskRecord, std::vector<TaskRecord>,
                 StreamReply, LaneOrders, LookupBrief, KillProgress>;

/// The error of a task whose server stopped under it.
constexpr std::string_view kTaskInterrupted =
    "The server stopped while this task ran, so it published nothing. Submit it again.";

/// The report of a running task so far.
struct FetchReport {
  std::string task_id;
};

struct FetchLog {
  std::string task_id;
  std::int64_t offset = 0;  // In bytes; from the end if negative.
};

struct EnableWorker {
  bool enabled = true;
};

/// From the Overlord to a MiddleManager.
using WorkerRequest = std::variant<FetchReport, FetchLog, EnableWorker>;

/// Empty if the worker has nothing of the kind.
using WorkerReply = std::optional<std::string>;

/// Thread-safe.
using OverlordCaller = std::function<TaskActionReply(const TaskAction&)>;

}  // namespace ogham
