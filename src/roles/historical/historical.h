#pragma once

#include <memory>
#include <utility>

#include "roles/fragment_server.h"
#include "roles/historical/column_sizes.h"
#include "roles/historical/segment_loader.h"
#include "roles/historical/served_segments.h"

namespace ogham {

/// The segments that a loader keeps, for the process's FragmentServer. By the end of construction
/// it has whatever its cache holds. Thread-safe.
class Historical final : public SegmentShelf {
 public:
  Historical(HistoricalOptions options, SegmentCache cache, Notices notices)
      : cache_(cache), loader_(std::move(options), std::move(cache), notices, segments_) {}

  std::shared_ptr<const Segment> find(const SegmentId& id) const override {
    return segments_.find(id);
  }

  void note_damage(const Error& error) override { loader_.note_damage(error); }

  /// Summed over the segments that it serves.
  ColumnSizes column_sizes(std::string_view datasource) const;

 private:
  SegmentCache cache_;
  ServedSegments segments_;
  SegmentLoader loader_;
};

}  // namespace ogham
