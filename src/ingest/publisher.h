#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/time.h"
#include "timeline/partitioning.h"
#include "timeline/segment_id.h"
#include "vector/type.h"

// What ingestion needs from the roles around it. Calls come one at a time, though not always from
// the same thread, and whatever they throw fails the task.

namespace ogham {

/// Names the segments that a task writes.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// The chunk for rows at `time`, which `preferred` holds. An append must fit the chunks that
  /// exist: it gets the visible part of the one that holds `time`, or else as much of `preferred`
  /// around `time` as overlaps none. An overwrite always gets `preferred`.
  virtual Interval chunk_for(Millis time, Interval preferred) = 0;

  /// The id of one more partition of `chunk`. Its number may change when it is published.
  virtual SegmentId allocate(Interval chunk) = 0;
};

/// A finished segment on local disk, not yet synced.
struct SegmentFile {
  SegmentId id;
  std::string path;
  std::uint64_t size_bytes = 0;
  std::uint64_t hash = 0;  // hash_bytes of the whole file.
  std::uint64_t rows = 0;
  std::vector<Field> fields;
  std::uint32_t metrics = 0;  // How many of the last fields are not dimensions.
  std::shared_ptr<const Partitioning> partitioning;  // Null if it was cut by row count.
};

/// Collects a task's segments, to make all of them part of their datasource once it has succeeded.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// Puts the file in deep storage, where nothing refers to it yet. It may move or link the file;
  /// the caller then removes whatever is left at its path.
  virtual void add(const SegmentFile& file) = 0;
};

}  // namespace ogham
