#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "exec/group/key_domain.h"
#include "exec/group/shared_dictionaries.h"
#include "exec/scan/scan.h"

namespace ogham {

/// How the groups of a scan's segments will be merged: by value when they are few, and by shared
/// ids, wherever a key or a DISTINCT argument is a string column, when they are many.
class MergePlan {
 public:
  /// `expected_rows` has an entry for each segment.
  MergePlan(const Scan& scan, std::span<const std::uint64_t> expected_rows,
            SharedDictionaries& shared);

  /// Whether each segment's groups are wanted on their own, and look few enough for that.
  bool keeps_segments_apart() const { return keeps_segments_apart_; }

  const std::vector<KeyDomain>& domains() const { return domains_; }
  /// At most about this many groups will come out.
  std::uint64_t expected_groups() const { return expected_groups_; }

  /// Moves the vectors of a segment's batch that have shared ids over to them. Thread-safe.
  void translate(Batch& batch) const;

 private:
  Vector translated(const Vector& values) const;

  bool keeps_segments_apart_ = false;
  std::vector<KeyDomain> domains_;
  std::uint64_t expected_groups_ = 0;
  std::vector<SharedIds> shared_;
};

}  // namespace ogham
