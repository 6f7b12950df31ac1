#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "backends/metadata/metadata_store.h"
#include "protocol/task_calls.h"
#include "roles/overlord/schedule.h"
#include "timeline/timeline.h"

namespace ogham {

/// Chooses the chunks for one task and its subtasks, which hold its lock. Nobody else changes what
/// they can touch, so one reading of the timeline serves throughout, and every answer repeats.
class ChunkChooser {
 public:
  ChunkChooser(MetadataStore& metadata, const ActiveTask& task);

  ChunkGrant choose(const ChooseChunk& request) const;

 private:
  MetadataStore& metadata_;
  std::string datasource_;
  Millis version_;
  std::optional<Timeline> existing_;  // Only for an append.
};

/// Gives each chunk's segments consecutive numbers, in their order, so that neither an empty bucket
/// nor a failed subtask leaves a hole in a set. Those of an overwrite count from 0 and are its
/// core; those of an append count from `next_partition`.
void number_partitions(std::span<SegmentRecord> segments, Lock::Mode mode,
                       const std::function<std::uint32_t(const SegmentId&)>& next_partition);

/// Adds what it takes to hide those rows of `used`, within `cleared`, that `segments` do not.
/// A tombstone is no larger than the chunk that it hides, since later appends go into it.
void add_tombstones(std::vector<SegmentRecord>& segments, std::span<const Interval> cleared,
                    std::span<const SegmentRecord> used, Millis version);

}  // namespace ogham
