#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/metadata/records.h"
#include "backends/storage/deep_storage.h"
#include "segment/segment.h"

namespace ogham {

struct CachedSegment {
  std::shared_ptr<const Segment> segment;
  std::uint64_t size_bytes = 0;
};

/// A Historical's copies of segments, on local disk. Files are named after their segments, so the
/// folder needs no index, and may be deleted while the server is down. Threads may work on
/// different segments at once.
class SegmentCache {
 public:
  SegmentCache(std::string folder, DeepStorage& storage);

  /// The segments in the folder. It removes unfinished files, so no load may be under way.
  std::vector<SegmentId> list() const;

  CachedSegment open(const SegmentId& id) const;

  /// Opens a file of the given size and hash, fetching it unless it is here. Throws kCorrupt if
  /// that in deep storage differs.
  CachedSegment load(const SegmentId& id, const StoredFile& file) const;

  /// Queries that hold the segment can go on reading it.
  void remove(const SegmentId& id) const;

  /// The name by which errors know the segment's file.
  std::string path_of(const SegmentId& id) const;

 private:
  std::string folder_of(const std::string& datasource) const;
  void fetch(const SegmentId& id, const StoredFile& file) const;

  std::string folder_;
  DeepStorage& storage_;
};

}  // namespace ogham
