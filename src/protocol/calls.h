#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/metadata/records.h"
#include "plan/fragment.h"

// What the roles ask of one another directly, as plain values.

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

/// The rows of a segment within an interval.
struct SliceId {
  SegmentId segment;
  Interval interval;
};

/// From a Broker to a server that has announced all of the segments.
struct FragmentRequest {
  Fragment fragment;
  std::vector<SliceId> slices;  // In order of time.
};

}  // namespace ogham
