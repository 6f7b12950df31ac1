#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "roles/broker/view.h"
#include "roles/inventory.h"

namespace ogham {

/// How a data server has fared with this Broker's queries. Thread-safe.
class DataServer {
 public:
  explicit DataServer(std::string address) : address_(std::move(address)) {}

  const std::string& address() const { return address_; }

  /// The slices that it is being asked for.
  std::uint64_t load() const { return load_; }
  void add_load(std::int64_t slices) { load_ += slices; }

  /// After a failure it is asked only if no other server will do, for a while.
  void note_failure();
  void note_success() { avoided_until_ = 0; }
  bool is_avoided() const { return age_.millis() < avoided_until_; }

 private:
  std::string address_;
  Stopwatch age_;
  std::atomic<Millis> avoided_until_ = 0;
  std::atomic<std::int64_t> load_ = 0;
};

/// Knows which servers answer for each segment. A server whose announcements vanish may only have
/// lost touch with coordination, so its segments are remembered for an hour. Thread-safe.
class SegmentLocations {
 public:
  /// By the place of a slice: the servers not to ask for it.
  using Exclusions = std::map<std::uint32_t, std::vector<const DataServer*>>;

  struct Share {
    DataServer* server = nullptr;  // Lives as long as the locations.
    std::vector<std::uint32_t> slices;
  };

  struct Choice {
    std::vector<Share> shares;
    std::vector<std::uint32_t> unserved;
    std::uint64_t revision = 0;
  };

  SegmentLocations();
  ~SegmentLocations();

  /// `servers` are those announced now that the changes have happened.
  void update(const std::map<std::string, Inventory::Server>& servers,
              std::vector<Inventory::Change> changes, const std::vector<LoadFailures>& failures);

  /// `notices` are all that there now are. Returns whether a server has let go of a sequence.
  bool update_live(const std::vector<LiveNotice>& notices);

  /// Counts the updates.
  std::uint64_t revision() const { return revision_; }
  /// The newest view was read from the metadata store after that revision.
  void note_view_read_after(std::uint64_t revision) { view_read_after_ = revision; }

  /// Whether nobody announces the sequence, and the newest view would show if its last server had
  /// published it.
  bool is_orphaned(SequenceId sequence) const;

  /// Shares out the slices at the `wanted` places, keeping their order. All are of one datasource.
  Choice choose(std::span<const Slice> slices, std::span<const std::uint32_t> wanted,
                const Exclusions& exclusions) const;

  /// Returns whether there has been an update since the choice with that revision.
  bool wait_for_update(std::uint64_t revision, Millis longest) const;

  /// The Historicals that announce the segment.
  std::vector<std::string> servers_of(const SegmentId& id) const;
  /// The servers that announce its live rows.
  std::vector<std::string> live_servers_of(const SegmentRecord& segment) const;
  /// Why a server has lately failed to load it; a lasting reason, if there is one.
  std::optional<LoadFailure> load_failure(const SegmentId& id) const;

 private:
  class Map;

  void count_update();

  mutable std::shared_mutex map_mutex_;
  std::unique_ptr<Map> map_;
  mutable std::mutex waiting_mutex_;
  mutable std::condition_variable updated_;
  std::atomic<std::uint64_t> revision_ = 0;
  std::atomic<std::uint64_t> view_read_after_ = 0;
};

}  // namespace ogham
