#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/metadata/records.h"

// What the Overlord, the MiddleManagers and the Peons ask of one another, as plain values.

namespace ogham {

/// Answered with the task's JSON.
struct FetchSpec {};

/// Answered with a ChunkGrant. It changes nothing: the task's lock keeps the answer true.
struct ChooseChunk {
  Millis time = 0;
  Interval preferred;
};

struct ChunkGrant {
  Interval rows;    // The times that belong here: the part of the chunk that is not hidden.
  SegmentId first;  // The task numbers its partitions on from this one.
  /// That of the set that is appended to. Empty for an overwrite, whose core is all it writes.
  std::optional<std::uint32_t> core_partitions;
};

struct PublishSegments {
  std::vector<SegmentRecord> segments;
  std::string report_json;
};

/// For a task that has failed.
struct SaveReport {
  std::string report_json;
};

/// From a Peon to the Overlord. Any of them can be repeated.
struct TaskAction {
  std::string task_id;
  std::variant<FetchSpec, ChooseChunk, PublishSegments, SaveReport> request;
};

struct Done {};
using TaskActionReply = std::variant<Done, std::string, ChunkGrant>;

/// The error of a task whose server stopped under it.
constexpr std::string_view kTaskInterrupted =
    "The server stopped while this task ran, so it published nothing. Submit it again.";

/// From the Overlord to a MiddleManager: the report of a running task so far.
struct WorkerRequest {
  std::string task_id;
};

/// Empty if the task is not there.
using WorkerReply = std::optional<std::string>;

}  // namespace ogham
