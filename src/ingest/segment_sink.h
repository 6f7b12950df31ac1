#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ingest/batch_task.h"
#include "ingest/row_buffer.h"
#include "ingest/sink_spec.h"
#include "ingest/task_memory.h"
#include "segment/segment.h"

namespace ogham {

/// The file takes no name from now on, and no space once the segment is let go.
std::shared_ptr<const Segment> open_and_unlink(const std::string& path);

/// Turns batches from any source into segments: it cuts them by chunk, sorts them, rolls
/// them up, and splits them by size. For one thread, which it helps with the environment's pool.
///
/// Rows of all chunks wait in one buffer. When the input has moved on from most of them, as input
/// in order of time does, their segments are written early. When memory runs out, the buffer is
/// spilled as sorted runs. A chunk whose rows end up in several places is merged at the end, so
/// the rows stored never depend on memory.
class SegmentSink {
 public:
  /// The references must outlive this.
  SegmentSink(SinkSpec spec, const TaskEnvironment& environment, TaskMemory& memory,
              Allocator& allocator, Publisher& publisher, Purpose purpose = Purpose::kQueries);

  /// Adds a column after the others, which is NULL for the rows so far.
  void add_column(StoredColumn column);

  /// The batches have the spec's columns, or the first few of them. Their times are flat. An `auto`
  /// column may have any type.
  void add(std::vector<Batch> batches);

  /// Writes what is left.
  void finish();

 private:
  struct Chunk {
    Interval interval;
    std::size_t buffered_rows = 0;
    std::uint64_t last_round = 0;
    bool spilled = false;
    std::vector<SegmentFile> early;  // Written, and final unless more rows come.

    bool has_rows_on_disk() const { return spilled || !early.empty(); }
  };

  using Runs = std::vector<std::shared_ptr<const Segment>>;

  void widen_for(const Batch& batch);
  Chunk& chunk_for(Millis time);
  Vector place_in_chunks(const Vector& times);
  bool is_finished_with(const Chunk& chunk) const;
  bool fits(const RowBuffer& buffer);

  void write_finished_chunks();
  void spill();
  void write_runs(std::span<const RowBuffer::Selection> chunks, Runs& runs);
  void add_with_final_types(std::shared_ptr<const Segment> run, Runs& runs);
  void write_last_buffer();
  void merge(const Chunk& chunk);

  std::string new_path();
  std::vector<SegmentFile> write_segments(RowBuffer::Selection rows);
  void publish(const Chunk& chunk, std::vector<SegmentFile> files);

  SinkSpec spec_;
  const TaskEnvironment* environment_;
  TaskMemory* memory_;
  Allocator* allocator_;
  Publisher* publisher_;
  Purpose purpose_;

  RowBuffer buffer_;
  std::map<Millis, Chunk> chunks_;  // By their ends.
  Runs runs_;
  std::uint64_t round_ = 0;
  std::size_t files_ = 0;
  std::size_t row_bytes_max_ = 1;  // The highest average of any buffer that went to disk.
};

}  // namespace ogham
