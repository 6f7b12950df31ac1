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

  /// Shares out the slices at the `wanted` places, keeping their order. All are of one datasource.
  Choice choose(std::span<const Slice> slices, std::span<const std::uint32_t> wanted,
                const Exclusions& exclusions) const;

  /// Returns whether there has been an update since the choice with that revision.
  bool wait_for_update(std::uint64_t revision, Millis longest) const;

  /// The servers that announce the segment.
  std::vector<std::string> servers_of(const SegmentId& id) const;
  /// Why a server has lately failed to load it; a lasting reason, if there is one.
  std::optional<LoadFailure> load_failure(const SegmentId& id) const;

 private:
  class Map;

  mutable std::shared_mutex map_mutex_;
  std::unique_ptr<Map> map_;
  mutable std::mutex waiting_mutex_;
  mutable std::condition_variable updated_;
  std::atomic<std::uint64_t> revision_ = 0;
};

}  // namespace ogham
