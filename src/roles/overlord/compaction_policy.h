#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "backends/metadata/lifecycle_store.h"
#include "backends/metadata/used_segments.h"
#include "base/granularity.h"

// Which chunks are compacted unasked, as pure functions.

namespace ogham {

/// Whether the Overlord submitted the task of its own accord.
bool is_automatic_compaction(std::string_view task_id);

/// Druid's compaction config for a datasource, or else Ogham's default.
class CompactionPolicy {
 public:
  /// Empty JSON gives the default. Throws kInvalidInput or kUnsupported, naming the field.
  CompactionPolicy(std::string datasource, std::string_view config_json);

  struct Work {
    Interval interval;
    std::uint64_t segments = 0;
    std::uint64_t bytes = 0;
    /// The id of its task, less the attempt. It changes when the segments or the config do.
    std::string id_stem;
  };

  struct Survey {
    std::vector<Work> awaiting;   // The latest first.
    std::vector<Work> skipped;    // They need it, but are too recent, too large or being written.
    std::vector<Work> compacted;  // Or in no need of it.
  };

  /// `delay` is how long a chunk must have had no new segment.
  Survey survey(const UsedSegments::Segments& used,
                const std::map<ChangeId, Publication>& publications, Millis now,
                Millis delay) const;

  std::string task_json(Interval interval, std::string_view id) const;
  bool is_suspended() const { return is_suspended_; }

 private:
  using Segments = std::vector<const SegmentRecord*>;

  bool needs_compaction(const Segments& segments,
                        const std::map<ChangeId, Publication>& publications) const;

  boost::json::object task_;  // Without its id and its interval.
  std::string id_prefix_;     // Of the tasks that write what this config asks for.
  bool is_default_ = true;
  bool is_suspended_ = false;
  std::optional<Granularity> new_chunks_;
  Period skipped_latest_;
  std::optional<std::uint64_t> bytes_max_;
};

}  // namespace ogham
