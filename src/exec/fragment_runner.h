#pragma once

#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "base/time.h"
#include "exec/fragment_stream.h"
#include "exec/query_context.h"
#include "plan/fragment.h"
#include "segment/segment.h"

namespace ogham {

class SharedDictionaries;

/// The rows of a segment within an interval: a newer version may hide the others.
struct SegmentSlice {
  std::shared_ptr<const Segment> segment;
  Interval interval = kEternity;
};

/// Answers fragments from segments in this process. A data server has one. Thread-safe.
class FragmentRunner {
 public:
  /// What it keeps between queries, to merge groups by id, comes out of `memory`.
  explicit FragmentRunner(MemoryBudget& memory);
  ~FragmentRunner();

  /// Rows come in the order of `slices` unless the fragment says otherwise. The stream holds the
  /// segments, and must not outlive this runner.
  std::unique_ptr<FragmentStream> run(Fragment fragment, const std::vector<SegmentSlice>& slices,
                                      const QueryContext& context);

 private:
  std::unique_ptr<SharedDictionaries> dictionaries_;
};

}  // namespace ogham
