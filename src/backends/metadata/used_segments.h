#pragma once

#include <map>
#include <set>
#include <string>

#include "backends/metadata/metadata_store.h"

namespace ogham {

/// A copy of the store's used segments, kept up to date by reading only what has changed. For one
/// thread at a time.
class UsedSegments {
 public:
  using Segments = std::map<SegmentId, SegmentRecord>;
  using Datasources = std::map<std::string, Segments>;  // None is empty.

  /// Returns the datasources that changed. If the store fails, the copy stays as it was.
  std::set<std::string> refresh(MetadataStore& store);
  /// The same, given the changes since latest_change().
  std::set<std::string> apply(SegmentChanges changes);

  const Datasources& datasources() const { return datasources_; }
  ChangeId latest_change() const { return latest_change_; }

 private:
  Datasources datasources_;
  ChangeId latest_change_ = 0;
};

}  // namespace ogham
