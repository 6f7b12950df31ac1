#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "ingest/publisher.h"
#include "roles/peon/task_context.h"

namespace ogham {

/// The segments of one attempt at a task or a subtask: placed by the Overlord, and put in deep
/// storage one by one under keys that no other attempt uses.
class TaskOutput final : public Allocator, public Publisher {
 public:
  explicit TaskOutput(const TaskContext& context);

  Interval chunk_for(Millis time, Interval preferred) override;
  SegmentId allocate(Interval chunk) override;
  void add(const SegmentFile& file) override;

  /// Takes over a subtask's segments. Those of a lower `rank` come first.
  void adopt(std::size_t rank, std::vector<SegmentRecord> segments);

  /// Makes the files durable, and returns all that is to be published.
  std::vector<SegmentRecord> finish();

  /// Removes the files from deep storage. Only once it is certain that none will be published.
  void discard();

 private:
  struct Chunk {
    std::uint32_t next_partition = 0;
    std::uint32_t core_partitions = 0;
  };

  std::vector<SegmentRecord> all() const;

  const TaskContext& context_;
  std::string attempt_;
  std::map<Millis, ChunkGrant> grants_;  // By the ends of their rows, which never overlap.
  std::map<Interval, Chunk> chunks_;     // By the interval in their ids.
  std::vector<SegmentRecord> written_;
  std::map<std::size_t, std::vector<SegmentRecord>> adopted_;
};

}  // namespace ogham
