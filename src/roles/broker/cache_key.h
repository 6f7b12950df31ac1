#pragma once

#include <string>
#include <vector>

#include "plan/fragment.h"
#include "roles/broker/view.h"

namespace ogham {

/// Rows without a file may still change.
inline bool is_cacheable(const Slice& slice) {
  return slice.segment->file.has_value();
}

/// Names what a fragment yields for each slice, by everything that decides it: the release and its
/// formats, the file and its contents, the times that count, and the fragment. Expressions hold all
/// else as literals: time zones, the current time, the rows of a small join input.
///
/// A filter's bounds on time count only where they cut the slice, so a query whose window has moved
/// has the same keys for the segments that are still wholly inside it.
class CacheKeys {
 public:
  explicit CacheKeys(Fragment fragment);

  std::string of(const Slice& slice) const;

 private:
  std::vector<Interval> intervals_;
  std::string digest_;
};

}  // namespace ogham
