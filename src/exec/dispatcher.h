#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "plan/fragment.h"
#include "vector/batch.h"

namespace ogham {

/// What answering a fragment took, for EXPLAIN ANALYZE.
struct GatherStats {
  FragmentStats work;  // Of all the servers.
  std::uint64_t servers = 0;
  std::uint64_t retries = 0;  // Requests that failed, and whose segments were asked for again.
  std::uint64_t pruned_by_time = 0;
  std::uint64_t pruned_by_partition = 0;
  std::uint64_t cache_hits = 0;
  std::uint64_t cache_misses = 0;
  std::uint64_t missing = 0;
};

/// A fragment's answer, in which each row of its intervals counts exactly once. Aggregates are
/// merged and finished, and rows in no stated order come in that of their segments.
class Gather : public BatchStream {
 public:
  /// For when the reading is over.
  virtual GatherStats stats() = 0;
};

/// Takes fragments to where the segments are. One serves one query, and shows all of its fragments
/// the same segments.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  /// Reading throws kUnavailable rather than leave out a segment unasked.
  virtual std::unique_ptr<Gather> dispatch(Fragment fragment) = 0;

  /// These columns of a table of the schema sys.
  virtual std::unique_ptr<BatchStream> scan_system_table(const std::string& name,
                                                         std::vector<Field> fields) = 0;
};

}  // namespace ogham
