#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "exec/fragment_runner.h"
#include "protocol/transport.h"
#include "roles/historical/segment_loader.h"
#include "roles/historical/served_segments.h"

namespace ogham {

/// Answers fragments from the segments that its loader keeps. By the end of construction it serves
/// whatever its cache holds. Thread-safe.
class Historical final : public DataService {
 public:
  Historical(HistoricalOptions options, SegmentCache cache, Notices notices, MemoryBudget& memory);

  std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                      const QueryContext& context) override;

 private:
  class WatchedStream;

  std::string address_;
  FragmentRunner runner_;
  ServedSegments segments_;
  SegmentLoader loader_;
};

}  // namespace ogham
