#include "backends/metadata/segment_block.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace ogham {
namespace {

// Nobody has counted them. The planner must not take a stream for a small table.
constexpr std::uint64_t kPendingRowsGuess = 1'000'000;

std::vector<const SegmentRecord*> shown_among(std::span<const SegmentRecord> segments) {
  std::vector<const SegmentRecord*> shown;
  for (const SegmentRecord& segment : segments) {
    if (segment.is_shown()) shown.push_back(&segment);
  }
  return shown;
}

std::vector<TimelineEntry> entries_of(const std::vector<const SegmentRecord*>& segments) {
  return {std::from_range, segments | std::views::transform(&SegmentRecord::timeline_entry)};
}

}  // namespace

std::vector<PublishedField> fields_of(std::vector<const SegmentRecord*> segments) {
  std::ranges::stable_sort(segments, {}, &SegmentRecord::publication);
  std::vector<PublishedField> fields;
  std::set<const std::vector<Field>*> seen;  // Most segments share their list with others.
  for (const SegmentRecord* segment : segments) {
    if (!seen.insert(segment->fields.get()).second) continue;
    for (const Field& field : *segment->fields) fields.emplace_back(field, segment->publication);
  }
  return merge_fields(std::move(fields));
}

std::vector<PublishedField> merge_fields(std::vector<PublishedField> fields) {
  std::ranges::stable_sort(fields, {}, &PublishedField::publication);
  std::vector<PublishedField> merged;
  std::map<std::string_view, std::size_t> positions;
  for (const PublishedField& next : fields) {
    const auto [position, added] = positions.try_emplace(next.field.name, merged.size());
    if (added) merged.push_back(next);
    Type& type = merged[position->second].field.type;
    type = widen(type, next.field.type);
  }
  return merged;
}

SegmentBlock::SegmentBlock(std::vector<SegmentRecord> segments)
    : segments_(std::move(segments)),
      shown_(shown_among(segments_)),
      timeline_(entries_of(shown_)),
      interval_(segments_.front().id.interval) {
  for (const SegmentRecord& segment : segments_) {
    interval_.end = std::max(interval_.end, segment.id.interval.end);
  }
  std::vector<const SegmentRecord*> visible;
  for (const Timeline::Span& span : timeline_.lookup(kEternity)) {
    for (const std::uint32_t entry : span.entries) {
      if (is_readable(shown(entry))) visible.push_back(&shown(entry));
    }
  }
  // A segment that a newer version cuts in two is in two spans.
  std::ranges::sort(visible);
  visible.erase(std::ranges::unique(visible).begin(), visible.end());
  visible_segments_ = visible.size();
  for (const SegmentRecord* segment : visible) {
    visible_rows_ += segment->is_pending() ? kPendingRowsGuess : segment->rows;
  }
  visible_fields_ = fields_of(std::move(visible));
}

}  // namespace ogham
