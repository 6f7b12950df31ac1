#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/worker_pool.h"
#include "roles/announcer.h"
#include "roles/duty.h"
#include "roles/historical/segment_cache.h"
#include "roles/historical/served_segments.h"

namespace ogham {

/// How many segments this process can map, and still have mappings for its threads and memory.
std::uint64_t mappable_segments();

struct HistoricalOptions {
  std::string address;
  std::string tier;
  std::int32_t priority = 0;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t capacity_segments = mappable_segments();
};

/// Loads and drops a Historical's segments as the latest Coordinator says, and announces them. A
/// copy that a query finds damaged is dropped, so that the Coordinator has it fetched again.
class SegmentLoader {
 public:
  /// Fills `served`, which outlives the loader, from the cache.
  SegmentLoader(HistoricalOptions options, SegmentCache cache, Notices notices,
                ServedSegments& served);
  ~SegmentLoader();

  /// Takes any error of a query. Thread-safe.
  void note_damage(const Error& error);

 private:
  struct Failure {
    LoadFailure notice;
    Stopwatch age;
  };

  void open_cache();
  void run_round();
  std::vector<LoadOrder> read_orders();
  void drop_damaged();
  void load(std::span<const LoadOrder> orders);
  bool has_room_for(std::uint64_t bytes, std::size_t segments) const;
  void note_failure(const SegmentId& id, const Error& error);
  void serve(const SegmentId& id, const CachedSegment& segment);
  void drop(const SegmentId& id);
  void announce();

  SegmentCache cache_;
  Notices notices_;
  ServedSegments& served_;
  HistoricalNotice notice_;
  Announcer announcer_;
  std::map<SegmentId, std::uint64_t> sizes_;  // Of all that are served.
  std::map<SegmentId, Failure> failures_;
  WorkerPool downloaders_;

  std::mutex damage_mutex_;
  std::set<std::string> damage_;  // Errors of queries, each of which names a file.

  Duty duty_;
};

}  // namespace ogham
