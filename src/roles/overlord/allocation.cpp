#include "roles/overlord/allocation.h"

namespace ogham {

ChunkChooser::ChunkChooser(MetadataStore& metadata, const ActiveTask& task)
    : metadata_(metadata), datasource_(task.record.datasource), version_(task.record.version) {
  if (!task.summary.append) return;
  std::vector<TimelineEntry> entries;
  for (const SegmentRecord& segment : metadata.used_segments(datasource_)) {
    entries.push_back(segment.timeline_entry());
  }
  existing_.emplace(entries);
}

ChunkGrant ChunkChooser::choose(const ChooseChunk& request) const {
  const auto first_of = [this](Interval chunk, Millis version) {
    return SegmentId{.datasource = datasource_, .interval = chunk, .version = version};
  };
  if (!existing_)
    return {.rows = request.preferred, .first = first_of(request.preferred, version_)};

  const auto spans = existing_->lookup({.start = request.time, .end = request.time + 1});
  if (spans.empty()) {
    const Interval gap = existing_->gap_around(request.time, request.preferred);
    return {.rows = gap, .first = first_of(gap, version_), .core_partitions = 0};
  }
  const Timeline::Span& span = spans.front();
  SegmentId first = first_of(span.chunk, span.version);
  first.partition = metadata_.next_partition(first);
  return {.rows = span.interval, .first = first, .core_partitions = span.core_partitions};
}

}  // namespace ogham
