#include "ingest/query/rewriting.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "backends/metadata/segment_block.h"

namespace ogham {

SinkSpec sink_like(std::span<const StoredChunk> chunks, StoredData& stored) {
  std::set<std::string_view> metrics;
  std::set<std::string_view> dimensions;
  for (const StoredChunk& chunk : chunks) {
    for (const SegmentRecord& segment : chunk.segments) {
      for (const Field& field : metrics_of(segment)) metrics.insert(field.name);
      for (const Field& field : dimensions_of(segment)) dimensions.insert(field.name);
    }
  }
  SinkSpec sink = {
      .segment_granularity = Granularity::named("all"),
      .rollup = false,
      .bounds = {.start = chunks.front().interval.start, .end = chunks.back().interval.end}};
  const std::shared_ptr<const Segment> first = stored.open(chunks.front().segments.front());
  for (const Field& field : fields_of(chunks)) {
    const Column* column = first->find_column(field.name);
    const bool lacks_index =
        column != nullptr && column->type() == kStringType && column->index() == nullptr;
    const bool is_metric = metrics.contains(field.name) && !dimensions.contains(field.name);
    sink.columns.push_back({.field = field,
                            .indexed = !lacks_index,
                            .combiner = is_metric ? std::string(kUnknownCombiner) : ""});
  }
  std::ranges::stable_partition(sink.columns, std::not_fn(&StoredColumn::is_metric));
  return sink;
}

}  // namespace ogham
