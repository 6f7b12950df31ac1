#include "roles/peon/task_output.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/storage/keys.h"
#include "base/error.h"
#include "base/number_text.h"
#include "base/random_id.h"

namespace ogham {

TaskOutput::TaskOutput(const TaskContext& context) : context_(context), attempt_(random_id()) {}

// A grant is kept, because a later Overlord may see other tasks' chunks around this task's lock.
Interval TaskOutput::chunk_for(Millis time, Interval preferred) {
  const auto after = grants_.upper_bound(time);
  if (after != grants_.end() && after->second.rows.contains(time)) return after->second.rows;
  auto grant = std::get<ChunkGrant>(
      context_.ask_overlord(ChooseChunk{.time = time, .preferred = preferred}));
  Interval& rows = grant.rows;
  if (after != grants_.end()) rows.end = std::min(rows.end, after->second.rows.start);
  if (after != grants_.begin()) rows.start = std::max(rows.start, std::prev(after)->first);
  grants_.emplace(rows.end, grant);
  return rows;
}

SegmentId TaskOutput::allocate(Interval chunk) {
  const ChunkGrant& grant = grants_.at(chunk.end);
  SegmentId id = grant.first;
  const Chunk fresh = {.next_partition = id.partition, .core_partitions = grant.core_partitions};
  id.partition = chunks_.try_emplace(id.interval, fresh).first->second.next_partition++;
  return id;
}

void TaskOutput::add(const SegmentFile& file) {
  const std::string key = segment_key(file.id, attempt_);
  written_.push_back({.id = file.id,
                      .core_partitions = chunks_.at(file.id.interval).core_partitions,
                      .file = StoredFile{key, file.size_bytes, file.hash},
                      .rows = file.rows,
                      .fields = std::make_shared<const std::vector<Field>>(file.fields),
                      .metrics = file.metrics,
                      .partitioning = file.partitioning});
  context_.storage.put(key, file.path);
  context_.progress.add(
      {.segments = 1, .segment_rows = file.rows, .segment_bytes = file.size_bytes});
  context_.log(
      fmt::format("Stored {} row(s) in {}, as {}.", file.rows, format_bytes(file.size_bytes), key));
}

void TaskOutput::adopt(std::size_t rank, std::vector<SegmentRecord> segments) {
  ensure(adopted_.emplace(rank, std::move(segments)).second, "a step's segments came twice");
}

std::vector<SegmentRecord> TaskOutput::finish() {
  std::vector<std::string> keys;
  keys.reserve(written_.size());
  for (const SegmentRecord& segment : written_) keys.push_back(segment.file->key);
  context_.storage.sync(keys);
  return all();
}

void TaskOutput::discard() {
  for (const SegmentRecord& segment : all()) context_.storage.remove(segment.file->key);
}

std::vector<SegmentRecord> TaskOutput::all() const {
  std::vector<SegmentRecord> segments = written_;
  for (const auto& more : adopted_ | std::views::values) segments.append_range(more);
  return segments;
}

}  // namespace ogham
