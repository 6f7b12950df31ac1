#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "protocol/calls.h"
#include "protocol/notices.h"

namespace ogham {

/// Knows which server answers for each segment. Thread-safe.
class SegmentLocations {
 public:
  struct Assignment {
    std::string server;
    std::vector<SliceId> slices;
  };

  /// Replaces all that is known.
  void update(const std::vector<SegmentPage>& served, const std::vector<LoadFailures>& failures);

  /// Shares out the slices, keeping their order. If nobody serves one it waits a few seconds, and
  /// then throws kUnavailable naming the segment.
  std::vector<Assignment> assign(std::vector<SliceId> slices, const Cancellation& cancellation);

 private:
  struct Map;

  std::shared_ptr<const Map> current();

  std::mutex mutex_;
  std::condition_variable updated_;
  std::shared_ptr<const Map> map_;
};

}  // namespace ogham
