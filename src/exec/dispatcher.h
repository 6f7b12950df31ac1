#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/fragment.h"
#include "vector/batch.h"

namespace ogham {

/// One server's answer to a fragment.
class FragmentStream : public BatchStream {
 public:
  /// Complete once the stream has ended.
  virtual FragmentStats stats() const = 0;
};

/// The answers that together cover each row in a fragment's intervals exactly once.
struct Dispatch {
  std::vector<std::unique_ptr<FragmentStream>> streams;  // None if no segment is in the intervals.
  bool aggregates_finished = false;   // Whether the fragment went out with finishes_aggregates.
  std::uint64_t segments_pruned = 0;  // Visible segments that no server was asked for.
};

/// Takes fragments to where the segments are. One serves one query, and shows all of its fragments
/// the same segments.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  /// Throws kUnavailable rather than leave out a segment.
  virtual Dispatch dispatch(Fragment fragment) = 0;
};

}  // namespace ogham
