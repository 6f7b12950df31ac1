#include "ingest/query/stored_data.h"

#include <algorithm>
#include <utility>

#include "backends/metadata/segment_block.h"

namespace ogham {

StoredTable StoredTable::of(std::vector<SegmentRecord> used) {
  StoredTable table;
  if (used.empty()) return table;
  for (const SegmentRecord& segment : used)
    table.as_of = std::max(table.as_of, segment.publication);
  std::ranges::sort(used, {}, &SegmentRecord::id);
  const SegmentBlock block(std::move(used));
  for (const Timeline::Span& span : block.timeline().lookup(kEternity)) {
    StoredChunk chunk = {.interval = span.interval};
    for (const std::uint32_t entry : span.entries) {
      const SegmentRecord& segment = block.shown(entry);
      if (segment.is_pending()) table.pending.push_back(segment.id);
      if (segment.file) chunk.segments.push_back(segment);
    }
    if (!chunk.segments.empty()) table.chunks.push_back(std::move(chunk));
  }
  return table;
}

std::span<const StoredChunk> StoredTable::overlapping(Interval interval) const {
  const auto first = std::ranges::partition_point(
      chunks, [=](const StoredChunk& chunk) { return chunk.interval.end <= interval.start; });
  const auto last = std::ranges::partition_point(
      first, chunks.end(),
      [=](const StoredChunk& chunk) { return chunk.interval.start < interval.end; });
  return {first, last};
}

std::vector<Field> fields_of(std::span<const StoredChunk> chunks) {
  std::vector<const SegmentRecord*> segments;
  for (const StoredChunk& chunk : chunks) {
    for (const SegmentRecord& segment : chunk.segments) segments.push_back(&segment);
  }
  std::vector<Field> fields;
  for (PublishedField& merged : fields_of(std::move(segments)))
    fields.push_back(std::move(merged.field));
  return fields;
}

const StoredTable& StoredData::table(const std::string& datasource) {
  const auto found = tables_.find(datasource);
  return found != tables_.end() ? found->second : refresh(datasource);
}

const StoredTable& StoredData::refresh(const std::string& datasource) {
  return tables_[datasource] = StoredTable::of(list_used(datasource));
}

std::optional<ChangeId> StoredData::read_as_of(const std::string& datasource) const {
  const auto found = tables_.find(datasource);
  return found == tables_.end() ? std::nullopt : std::optional(found->second.as_of);
}

}  // namespace ogham
