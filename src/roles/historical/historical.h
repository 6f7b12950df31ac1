#pragma once

#include <map>
#include <memory>
#include <shared_mutex>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/stopwatch.h"
#include "exec/fragment_runner.h"
#include "protocol/transport.h"
#include "roles/announcer.h"
#include "roles/duty.h"
#include "roles/historical/segment_cache.h"

namespace ogham {

/// Loads and drops segments as its queue says, announces them, and answers fragments from them.
/// By the end of construction it serves whatever its cache holds.
class Historical final : public DataService {
 public:
  Historical(std::string name, SegmentCache cache, Notices notices, MemoryBudget& memory);

  const std::string& name() const { return name_; }

  std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                      const QueryContext& context) override;

 private:
  void run_round();
  void load(const SegmentId& id, const StoredFile& file);
  void serve(const SegmentId& id, const std::shared_ptr<const Segment>& segment);
  void drop(const SegmentId& id);
  void forget_old_failures();

  std::string name_;
  SegmentCache cache_;
  Notices notices_;
  Announcer announcer_;
  std::map<std::string, Stopwatch> failures_;  // By the name of the notice.
  FragmentRunner runner_;

  std::shared_mutex segments_mutex_;  // Only the duty writes, so it reads without this.
  boost::unordered_flat_map<SegmentId, std::shared_ptr<const Segment>> segments_;

  Duty duty_;
};

}  // namespace ogham
