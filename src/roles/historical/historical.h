#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.h"
#include "base/stopwatch.h"
#include "exec/fragment_runner.h"
#include "protocol/transport.h"
#include "roles/announcer.h"
#include "roles/duty.h"
#include "roles/historical/segment_cache.h"

namespace ogham {

/// How many segments this process can map, and still have mappings for its threads and memory.
std::size_t mappable_segments();

/// Loads and drops segments as its queue says, announces them, and answers fragments from them.
/// By the end of construction it serves whatever its cache holds. A copy that a query finds damaged
/// is dropped, so that the Coordinator has it fetched again.
class Historical final : public DataService {
 public:
  Historical(std::string name, SegmentCache cache, Notices notices, MemoryBudget& memory,
             std::size_t segments_max = mappable_segments());

  const std::string& name() const { return name_; }

  std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                      const QueryContext& context) override;

 private:
  class WatchedStream;

  void note_damage(const Error& error);
  void run_round();
  void drop_damaged();
  void load(const SegmentId& id, const StoredFile& file);
  void serve(const SegmentId& id, const std::shared_ptr<const Segment>& segment);
  void drop(const SegmentId& id);
  void forget_old_failures();

  std::string name_;
  SegmentCache cache_;
  std::size_t segments_max_;
  Notices notices_;
  Announcer announcer_;
  std::map<std::string, Stopwatch> failures_;  // By the name of the notice.
  FragmentRunner runner_;

  std::shared_mutex segments_mutex_;  // Only the duty writes, so it reads without this.
  boost::unordered_flat_map<SegmentId, std::shared_ptr<const Segment>> segments_;

  std::mutex damage_mutex_;
  std::set<std::string> damage_;  // Errors of queries, each of which names a file.

  Duty duty_;
};

}  // namespace ogham
