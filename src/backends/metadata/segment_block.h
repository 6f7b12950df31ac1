#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/metadata/records.h"
#include "timeline/timeline.h"

namespace ogham {

/// Whether queries read the segment. The others only hide older versions.
inline bool is_readable(const SegmentRecord& segment) {
  return (segment.file || segment.is_pending()) && !segment.cold;
}

/// The fields of a readable segment are the time, then these two.
inline std::span<const Field> dimensions_of(const SegmentRecord& segment) {
  return std::span(*segment.fields).subspan(1, segment.fields->size() - 1 - segment.metrics);
}

inline std::span<const Field> metrics_of(const SegmentRecord& segment) {
  return std::span(*segment.fields).last(segment.metrics);
}

/// A column, and the change that first published it.
struct PublishedField {
  Field field;
  ChangeId publication = 0;
};

/// Each name once, with its types widened, in order of publication so that new columns come last.
std::vector<PublishedField> merge_fields(std::vector<PublishedField> fields);
/// The same for the columns of segments that have some.
std::vector<PublishedField> fields_of(std::vector<const SegmentRecord*> segments);

/// A datasource's used segments in a stretch of time that no other segment overlaps, so that what
/// is visible there can be worked out from these alone. Immutable.
class SegmentBlock {
 public:
  /// There is at least one, and they ascend by id.
  explicit SegmentBlock(std::vector<SegmentRecord> segments);

  std::span<const SegmentRecord> segments() const { return segments_; }
  Interval interval() const { return interval_; }

  /// Of the segments that are shown. shown() looks up its entries.
  const Timeline& timeline() const { return timeline_; }
  const SegmentRecord& shown(std::uint32_t entry) const { return *shown_[entry]; }

  /// These three are of the segments that queries read.
  std::uint64_t visible_segments() const { return visible_segments_; }
  std::uint64_t visible_rows() const { return visible_rows_; }
  const std::vector<PublishedField>& visible_fields() const { return visible_fields_; }

 private:
  std::vector<SegmentRecord> segments_;
  std::vector<const SegmentRecord*> shown_;
  Timeline timeline_;
  Interval interval_;
  std::uint64_t visible_segments_ = 0;
  std::uint64_t visible_rows_ = 0;
  std::vector<PublishedField> visible_fields_;
};

}  // namespace ogham
