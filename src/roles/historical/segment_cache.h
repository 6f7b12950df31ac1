#pragma once

#include <map>
#include <memory>
#include <string>

#include "backends/metadata/records.h"
#include "backends/storage/deep_storage.h"
#include "segment/segment.h"

namespace ogham {

/// A Historical's copies of segments, on local disk. Files are named after their segments, so the
/// folder needs no index, and may be deleted while the server is down. For one thread at a time.
class SegmentCache {
 public:
  using Segments = std::map<SegmentId, std::shared_ptr<const Segment>>;

  SegmentCache(std::string folder, DeepStorage& storage);

  /// Opens every segment in the folder, and removes those that cannot be opened.
  Segments open_all();

  /// Fetches a file, checks its size and hash, and opens it. Throws kCorrupt if they differ.
  std::shared_ptr<const Segment> load(const SegmentId& id, const StoredFile& file);

  /// Queries that hold the segment can go on reading it.
  void remove(const SegmentId& id) const;

  /// The name by which errors know the segment's file.
  std::string path_of(const SegmentId& id) const;

 private:
  std::string folder_of(const std::string& datasource) const;
  void open_datasource(const std::string& folder, Segments& segments);

  std::string folder_;
  DeepStorage& storage_;
};

}  // namespace ogham
