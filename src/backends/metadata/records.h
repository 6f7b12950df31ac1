#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "timeline/live_place.h"
#include "timeline/partitioning.h"
#include "timeline/segment_id.h"
#include "timeline/timeline.h"
#include "vector/type.h"

// What the metadata store holds, as plain values.

namespace ogham {

/// Numbers the changes to segments from 1, in the order of their commits. 0 is before them all.
using ChangeId = std::int64_t;

enum class Leader : std::uint8_t { kOverlord, kCoordinator };

/// A leader's term. Every write names one, and throws kConflict if a later term has begun.
struct Epoch {
  Leader leader = Leader::kOverlord;
  std::int64_t number = 0;
};

/// A segment's file in deep storage.
struct StoredFile {
  std::string key;
  std::uint64_t size_bytes = 0;
  std::uint64_t hash = 0;  // hash_bytes of the whole file.
};

struct SegmentRecord {
  SegmentId id;
  std::uint32_t core_partitions = 0;
  /// None while it is pending, or for a tombstone, which only hides older versions.
  std::optional<StoredFile> file;
  std::uint64_t rows = 0;
  std::shared_ptr<const std::vector<Field>> fields;  // Null for a tombstone.
  std::uint32_t metrics = 0;  // How many of the last fields are not dimensions.
  std::shared_ptr<const Partitioning> partitioning;  // Null if it was cut by row count.

  // Set by the store.
  bool used = true;          // Part of its datasource, and so to be loaded.
  bool due = false;          // Queries must read it, or fail.
  bool cold = false;         // The rules want no copy: like a tombstone, it hides and is not read.
  ChangeId publication = 0;  // The change that added it, with the rest of its task's segments.
  LivePlace live;

  std::uint64_t size_bytes() const { return file ? file->size_bytes : 0; }
  /// Its rows are still arriving or being merged, and only a realtime node has them.
  bool is_pending() const { return live.is_pending(); }
  /// It is in the timeline that queries use. One that is not due is read only while it is served.
  bool is_shown() const { return due || is_pending(); }
  /// Its task or its realtime node is waiting for a Historical to have it.
  bool awaits_loading() const { return !due || live.stage != LiveStage::kNone; }

  TimelineEntry timeline_entry() const {
    return {.chunk = id.interval,
            .version = id.version,
            .partition = id.partition,
            .core_partitions = core_partitions};
  }
};

/// Its entries are positions in `segments`, which are of one datasource.
inline Timeline timeline_of(std::span<const SegmentRecord> segments) {
  std::vector<TimelineEntry> entries;
  entries.reserve(segments.size());
  for (const SegmentRecord& segment : segments) entries.push_back(segment.timeline_entry());
  return Timeline(entries);
}

enum class TaskState : std::uint8_t {
  kWaiting,    // For its lock, or for a free slot.
  kRunning,    // Holds its lock, as it does until it ends.
  kPublished,  // Waiting until its rows can be queried.
  kSucceeded,
  kFailed,
};

struct TaskRecord {
  std::string id;
  std::string type;
  std::string datasource;
  std::string parent;  // For a subtask, the task that supervises it.
  TaskState state = TaskState::kWaiting;
  bool lacks_lock = false;  // While it waits: whether for its lock. Only for show.
  Millis created_at = 0;
  Millis started_at = 0;  // These three are 0 until they happen.
  Millis published_at = 0;
  Millis ended_at = 0;
  std::string worker;      // The address of the MiddleManager that it was given to.
  std::string worker_run;  // Which start of that MiddleManager it was.
  Millis version = 0;      // For the chunks that it creates or overwrites.
  ChangeId publication = 0;
  std::string error;

  const std::string& group() const { return parent.empty() ? id : parent; }
  bool ended() const { return state == TaskState::kSucceeded || state == TaskState::kFailed; }
};

}  // namespace ogham
