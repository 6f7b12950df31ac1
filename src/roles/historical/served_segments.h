#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "segment/segment.h"
#include "timeline/segment_id.h"

namespace ogham {

/// The open segments of a Historical. Thread-safe.
class ServedSegments {
 public:
  /// Null if it is not served. One that is held stays readable.
  std::shared_ptr<const Segment> find(const SegmentId& id) const {
    const std::shared_lock lock(mutex_);
    const auto found = segments_.find(id);
    return found == segments_.end() ? nullptr : found->second;
  }

  std::vector<SegmentId> ids_of(std::string_view datasource) const {
    const std::shared_lock lock(mutex_);
    std::vector<SegmentId> ids;
    for (const auto& [id, segment] : segments_) {
      if (id.datasource == datasource) ids.push_back(id);
    }
    return ids;
  }

  void add(const SegmentId& id, const std::shared_ptr<const Segment>& segment) {
    const std::scoped_lock lock(mutex_);
    segments_.emplace(id, segment);
  }

  void remove(const SegmentId& id) {
    const std::scoped_lock lock(mutex_);
    segments_.erase(id);
  }

 private:
  mutable std::shared_mutex mutex_;
  boost::unordered_flat_map<SegmentId, std::shared_ptr<const Segment>> segments_;
};

}  // namespace ogham
