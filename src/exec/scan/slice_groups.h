#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "exec/fragment_stream.h"
#include "exec/group/group_merger.h"
#include "exec/scan/scan.h"

namespace ogham {

/// The most groups and DISTINCT values of one segment that are kept apart from the others'.
constexpr std::size_t kValuesApartMax = 10'000;

/// Holds the groups of each of a scan's segments, so that they can be cached one by one. A segment
/// whose groups turn out to be many goes to the merger after all.
class SliceGroups {
 public:
  /// Both outlive this.
  SliceGroups(const Scan& scan, GroupMerger& merger);

  /// These two are thread-safe.
  void add_states(std::size_t segment, Batch states);
  /// For a segment some of whose rows go to the merger by another way.
  void give_up(std::size_t segment);

  /// A piece for each slice that was not given up. Once, after all adding.
  std::vector<FragmentPiece> finish();

 private:
  struct Held {
    std::vector<Batch> states;  // One from each worker that had a share of the segment.
    bool given_up = false;
  };

  Batch merge(std::vector<Batch> states) const;

  const Scan& scan_;
  GroupMerger& merger_;
  std::mutex mutex_;
  std::vector<Held> held_;
  Reservation memory_;
};

}  // namespace ogham
