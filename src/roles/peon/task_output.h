#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/storage/deep_storage.h"
#include "ingest/publisher.h"
#include "ingest/task_progress.h"
#include "protocol/transport.h"

namespace ogham {

/// The segments of one attempt at a task: named by the Overlord, put in deep storage one by one,
/// and published together.
class TaskOutput final : public Allocator, public Publisher {
 public:
  TaskOutput(std::string task_id, Transport& transport, DeepStorage& storage,
             const TaskProgress& progress);

  Interval chunk_for(Millis time, Interval preferred) override;
  SegmentId allocate(Interval chunk) override;
  void add(const SegmentFile& file) override;
  void commit() override;

  /// After a failure: removes the files from deep storage, unless they may have been published.
  void discard();

 private:
  struct Chunk {
    std::optional<std::uint32_t> core_partitions;
    std::uint32_t allocated = 0;
  };

  ChunkGrant ask_for_chunk(Millis time, Interval preferred);

  std::string task_id_;
  Transport& transport_;
  DeepStorage& storage_;
  const TaskProgress& progress_;
  std::string attempt_;
  std::map<Interval, Chunk> chunks_;  // By the interval in their ids.
  std::vector<SegmentRecord> segments_;
  bool may_be_published_ = false;
};

}  // namespace ogham
