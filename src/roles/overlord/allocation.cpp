#include "roles/overlord/allocation.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace ogham {

ChunkChooser::ChunkChooser(MetadataStore& metadata, const ActiveTask& task)
    : metadata_(metadata), datasource_(task.record.datasource), version_(task.record.version) {
  if (task.lock.mode != Lock::Mode::kAppend) return;
  existing_ = timeline_of(metadata.used_segments(datasource_));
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

void number_partitions(std::span<SegmentRecord> segments, Lock::Mode mode,
                       const std::function<std::uint32_t(const SegmentId&)>& next_partition) {
  const bool appends = mode == Lock::Mode::kAppend;
  std::map<std::pair<Interval, Millis>, std::uint32_t> next;
  for (SegmentRecord& segment : segments) {
    const auto [set, is_new] = next.try_emplace({segment.id.interval, segment.id.version}, 0);
    if (is_new && appends) set->second = next_partition(segment.id);
    segment.id.partition = set->second++;
  }
  if (appends) return;
  for (SegmentRecord& segment : segments) {
    segment.core_partitions = next.at({segment.id.interval, segment.id.version});
  }
}

void add_tombstones(std::vector<SegmentRecord>& segments, std::span<const Interval> cleared,
                    std::span<const SegmentRecord> used, Millis version) {
  std::map<Millis, Interval> written;  // By their ends.
  for (const SegmentRecord& segment : segments)
    written[segment.id.interval.end] = segment.id.interval;
  const auto hide = [&](Interval old) {
    for (auto next = written.upper_bound(old.start); !old.empty(); ++next) {
      const bool is_last = next == written.end();
      const Interval gap = old.intersect({old.start, is_last ? old.end : next->second.start});
      if (!gap.empty()) {
        segments.push_back(
            {.id = {.datasource = used[0].id.datasource, .interval = gap, .version = version}});
      }
      if (is_last) break;
      old.start = next->second.end;
    }
  };
  const Timeline timeline = timeline_of(used);
  const auto has_file = [used](std::uint32_t entry) { return used[entry].file.has_value(); };
  for (const Interval interval : cleared) {
    for (const Timeline::Span& span : timeline.lookup(interval)) {
      if (std::ranges::any_of(span.entries, has_file)) hide(span.interval.intersect(interval));
    }
  }
}

}  // namespace ogham
