#include "backends/metadata/used_segments.h"

#include <utility>

namespace ogham {

std::set<std::string> UsedSegments::refresh(MetadataStore& store) {
  return apply(store.segments_changed_since(latest_change_));
}

std::set<std::string> UsedSegments::apply(SegmentChanges changes) {
  std::set<std::string> changed;
  for (SegmentRecord& segment : changes.segments) {
    const SegmentId id = segment.id;
    changed.insert(id.datasource);
    Segments& segments = datasources_[id.datasource];
    if (segment.used) {
      segments[id] = std::move(segment);
    } else {
      segments.erase(id);
    }
    if (segments.empty()) datasources_.erase(id.datasource);
  }
  latest_change_ = changes.latest;
  return changed;
}

}  // namespace ogham
