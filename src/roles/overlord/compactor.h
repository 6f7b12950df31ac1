#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

#include "backends/metadata/used_segments.h"
#include "protocol/notices.h"
#include "roles/duty.h"
#include "roles/overlord/compaction_policy.h"
#include "roles/overlord/upkeep.h"

namespace ogham {

class Overlord;

/// Submits compaction tasks while slots are to spare. It remembers nothing: what is compacted
/// follows from the segments, and what has failed from the ids of tasks. Thread-safe.
class Compactor {
 public:
  Compactor(const Epoch& epoch, MetadataStore& metadata, Notices notices, Overlord& overlord,
            const Upkeep& upkeep);

  void start();
  void stop() { duty_.stop(); }
  void wake() { duty_.wake(); }

  /// Their JSON, by datasource.
  std::map<std::string, std::string> configs();
  /// Without JSON, the default applies again.
  void configure(const std::string& datasource, const std::optional<std::string>& config_json);

  /// The share of all slots that it may take, though never less than one, and their most.
  struct SlotLimits {
    double ratio = 0.1;
    std::int64_t max = 2'147'483'647;
  };
  SlotLimits slot_limits();
  void limit_slots(const SlotLimits& limits);

  /// Druid's status of each datasource.
  std::map<std::string, boost::json::object> statuses();

 private:
  struct Attempt {
    std::string id;
    Millis not_before = 0;
    std::string last_error;
  };

  void run_round();
  std::int64_t spare_slots();
  /// Calls `look` with each datasource, its policy and its survey.
  void survey(const auto& look);
  Attempt next_attempt(const CompactionPolicy::Work& work);

  Epoch epoch_;
  MetadataStore& metadata_;
  Notices notices_;
  Overlord& overlord_;
  Upkeep upkeep_;
  std::mutex mutex_;
  UsedSegments used_;
  Duty duty_;
};

}  // namespace ogham
