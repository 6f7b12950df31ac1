#include "roles/peon/task_output.h"

#include <utility>

#include "backends/storage/keys.h"
#include "base/error.h"
#include "roles/random_id.h"

namespace ogham {

TaskOutput::TaskOutput(std::string task_id, Transport& transport, DeepStorage& storage,
                       const TaskProgress& progress)
    : task_id_(std::move(task_id)),
      transport_(transport),
      storage_(storage),
      progress_(progress),
      attempt_(random_id()) {}

ChunkGrant TaskOutput::ask_for_chunk(Millis time, Interval preferred) {
  return std::get<ChunkGrant>(transport_.call_overlord(
      {.task_id = task_id_, .request = ChooseChunk{.time = time, .preferred = preferred}}));
}

Interval TaskOutput::chunk_for(Millis time, Interval preferred) {
  return ask_for_chunk(time, preferred).rows;
}

SegmentId TaskOutput::allocate(Interval chunk) {
  const ChunkGrant grant = ask_for_chunk(chunk.start, chunk);
  Chunk& state = chunks_[grant.first.interval];
  state.core_partitions = grant.core_partitions;
  SegmentId id = grant.first;
  id.partition += state.allocated++;
  return id;
}

void TaskOutput::add(const SegmentFile& file) {
  const std::string key = segment_key(file.id, attempt_);
  segments_.push_back({.id = file.id,
                       .file = StoredFile{key, file.size_bytes, file.hash},
                       .rows = file.rows,
                       .fields = std::make_shared<const std::vector<Field>>(file.fields)});
  storage_.put(key, file.path);
}

void TaskOutput::commit() {
  std::size_t allocated = 0;
  for (const auto& [interval, chunk] : chunks_) allocated += chunk.allocated;
  ensure(allocated == segments_.size(), "a task left out a partition, which would hide its set");
  std::vector<std::string> keys;
  for (SegmentRecord& segment : segments_) {
    keys.push_back(segment.file->key);
    const Chunk& chunk = chunks_.at(segment.id.interval);
    segment.core_partitions = chunk.core_partitions.value_or(chunk.allocated);
  }
  storage_.sync(keys);

  may_be_published_ = true;
  try {
    transport_.call_overlord(
        {.task_id = task_id_,
         .request = PublishSegments{segments_, progress_.report_json(task_id_)}});
  } catch (const Error& error) {
    // Only a refusal is certain: any other failure may have come after the commit.
    may_be_published_ = error.kind() != ErrorKind::kConflict;
    throw;
  }
}

void TaskOutput::discard() {
  if (may_be_published_) return;
  for (const SegmentRecord& segment : segments_) storage_.remove(segment.file->key);
}

}  // namespace ogham
