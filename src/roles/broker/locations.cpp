#include "roles/broker/locations.h"

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "roles/broker/live_holders.h"
#include "roles/broker/replica_choice.h"

namespace ogham {
namespace {

constexpr Millis kAvoidedMillis = 30 * kMillisPerSecond;
constexpr Millis kRememberedMillis = kMillisPerHour;

/// A segment's id within its datasource.
struct Key {
  explicit Key(const SegmentId& id)
      : interval(id.interval), version(id.version), partition(id.partition) {}

  Interval interval;
  Millis version;
  std::uint32_t partition;

  bool operator==(const Key&) const = default;
};

std::size_t hash_value(const Key& key) {
  std::uint64_t hash = key.partition;
  for (const Millis part : {key.interval.start, key.interval.end, key.version}) {
    hash = hash_word(hash ^ static_cast<std::uint64_t>(part));
  }
  return hash;
}

using ServerNumbers = boost::container::small_vector<std::uint32_t, 2>;
using Holders = boost::unordered_flat_map<Key, ServerNumbers>;

}  // namespace

void DataServer::note_failure() {
  avoided_until_ = age_.millis() + kAvoidedMillis;
}

class SegmentLocations::Map {
 public:
  void apply(Inventory::Change change, bool is_announced) {
    const std::uint32_t number = number_of(change.address);
    Known& known = servers_[number];
    if (!is_announced) {
      known.remembered.append_range(std::move(change.removed));
      known.gone_for = {};
      return;
    }
    remove(number, std::exchange(known.remembered, {}));
    remove(number, change.removed);
    for (const SegmentId& id : change.added) {
      ServerNumbers& holders = datasources_[id.datasource][Key(id)];
      if (!std::ranges::contains(holders, number)) holders.push_back(number);
    }
  }

  void note_servers(const std::map<std::string, Inventory::Server>& announced) {
    for (std::uint32_t number = 0; number < servers_.size(); ++number) {
      Known& known = servers_[number];
      const auto found = announced.find(known.server.address());
      const bool was_announced = std::exchange(known.replica.announced, found != announced.end());
      if (known.replica.announced) {
        const HistoricalNotice& notice = found->second.notice;
        known.replica.priority = notice.priority;
        const bool restarted = std::exchange(known.run, notice.run) != notice.run;
        if (restarted || !was_announced) known.server.note_success();
        if (!was_announced) remove(number, std::exchange(known.remembered, {}));
      } else if (known.gone_for.millis() > kRememberedMillis) {
        remove(number, std::exchange(known.remembered, {}));
      }
    }
  }

  bool update_live(const std::vector<LiveNotice>& notices, std::uint64_t revision) {
    std::map<SequenceId, std::vector<std::uint32_t>> announced;
    for (const auto& [address, sequences] : notices) {
      for (const SequenceId sequence : sequences) announced[sequence].push_back(number_of(address));
    }
    return live.update(announced, revision);
  }

  Choice choose(std::span<const Slice> slices, std::span<const std::uint32_t> wanted,
                const Exclusions& exclusions) {
    std::vector<Replica> replicas = current_replicas();
    Choice choice = {.shares = std::vector<Share>(servers_.size())};
    const Holders& holders = holders_in(slices.front().segment->id.datasource);
    std::vector<const Replica*> candidates;
    for (const std::uint32_t place : wanted) {
      const SegmentRecord& segment = *slices[place].segment;
      const Key key(segment.id);
      std::span<const DataServer* const> excluded;
      if (const auto found = exclusions.find(place); found != exclusions.end()) {
        excluded = found->second;
      }
      candidates.clear();
      for (const std::uint32_t number : numbers_in(holders, key)) {
        if (!is_among(excluded, number)) candidates.push_back(&replicas[number]);
      }
      std::optional<std::uint32_t> number;
      if (!candidates.empty()) {
        number = candidates[choose_replica(candidates, hash_value(key))] - replicas.data();
      }
      // While the view has it pending, all of a query's fragments should go to the node.
      if (!number || segment.is_pending() || !replicas[*number].announced ||
          replicas[*number].avoided) {
        if (const auto node = choose_live(segment, excluded)) number = node;
      }
      if (!number) {
        choice.unserved.push_back(place);
        continue;
      }
      ++replicas[*number].load;
      choice.shares[*number].server = &servers_[*number].server;
      choice.shares[*number].slices.push_back(place);
    }
    std::erase_if(choice.shares, [](const Share& share) { return share.slices.empty(); });
    return choice;
  }

  std::vector<std::string> servers_of(const SegmentId& id) const {
    std::vector<std::string> addresses;
    for (const std::uint32_t number : numbers_in(holders_in(id.datasource), Key(id))) {
      const Known& known = servers_[number];
      if (known.replica.announced) addresses.push_back(known.server.address());
    }
    return addresses;
  }

  const std::string& address_of(std::uint32_t number) const {
    return servers_[number].server.address();
  }

  std::map<SegmentId, LoadFailure> failures;
  LiveHolders live;

 private:
  struct Known {
    explicit Known(const std::string& address)
        : server(address), replica{.seed = hash_bytes(address)} {}

    DataServer server;
    Replica replica;
    std::string run;
    std::vector<SegmentId> remembered;  // What it had when its announcements vanished.
    Stopwatch gone_for;
  };

  bool is_among(std::span<const DataServer* const> servers, std::uint32_t number) const {
    return std::ranges::contains(servers, &servers_[number].server);
  }

  /// Replicas lag differently, so a sequence is read from the same one whatever their loads.
  std::optional<std::uint32_t> choose_live(const SegmentRecord& segment,
                                           std::span<const DataServer* const> excluded) const {
    if (segment.live.stage == LiveStage::kNone) return std::nullopt;
    // A log stays with its address, whereas that of a Peon soon goes to another.
    const bool is_pushed = segment.due && segment.is_pending();
    std::optional<std::uint32_t> best;
    std::tuple<bool, bool, std::uint64_t> best_standing;
    for (const LiveHolders::Holder& holder : live.of(segment.live.sequence)) {
      if (!(holder.announced || is_pushed) || is_among(excluded, holder.server)) continue;
      const Known& known = servers_[holder.server];
      const std::tuple standing(
          holder.announced, !known.server.is_avoided(),
          hash_word(known.replica.seed ^ static_cast<std::uint64_t>(segment.live.sequence)));
      if (best && standing < best_standing) continue;
      best = holder.server;
      best_standing = standing;
    }
    return best;
  }

  static std::span<const std::uint32_t> numbers_in(const Holders& holders, const Key& key) {
    const auto found = holders.find(key);
    if (found == holders.end()) return {};
    return {found->second.data(), found->second.size()};
  }

  const Holders& holders_in(const std::string& datasource) const {
    const auto found = datasources_.find(datasource);
    return found == datasources_.end() ? nobody_ : found->second;
  }

  std::vector<Replica> current_replicas() const {
    std::vector<Replica> replicas;
    replicas.reserve(servers_.size());
    for (const Known& known : servers_) {
      Replica& replica = replicas.emplace_back(known.replica);
      replica.avoided = known.server.is_avoided();
      replica.load = known.server.load();
    }
    return replicas;
  }

  std::uint32_t number_of(const std::string& address) {
    const auto [found, added] = numbers_.try_emplace(address, servers_.size());
    if (added) servers_.emplace_back(address);
    return found->second;
  }

  void remove(std::uint32_t number, const std::vector<SegmentId>& ids) {
    for (const SegmentId& id : ids) {
      Holders& holders = datasources_[id.datasource];
      if (boost::container::erase(holders[Key(id)], number); holders[Key(id)].empty()) {
        holders.erase(Key(id));
      }
      if (holders.empty()) datasources_.erase(id.datasource);
    }
  }

  std::deque<Known> servers_;  // By number. Queries point to them, so none is ever removed.
  std::map<std::string, std::uint32_t> numbers_;
  std::map<std::string, Holders> datasources_;
  Holders nobody_;
};

SegmentLocations::SegmentLocations() : map_(std::make_unique<Map>()) {}

SegmentLocations::~SegmentLocations() = default;

void SegmentLocations::update(const std::map<std::string, Inventory::Server>& servers,
                              std::vector<Inventory::Change> changes,
                              const std::vector<LoadFailures>& failures) {
  std::map<SegmentId, LoadFailure> by_segment;
  for (const LoadFailures& server : failures) {
    for (const LoadFailure& failure : server.failures) {
      if (LoadFailure& kept = by_segment[failure.segment]; !kept.lasting) kept = failure;
    }
  }
  {
    const std::scoped_lock lock(map_mutex_);
    for (Inventory::Change& change : changes) {
      const bool is_announced = servers.contains(change.address);
      map_->apply(std::move(change), is_announced);
    }
    map_->note_servers(servers);
    map_->failures.swap(by_segment);
  }
  count_update();
}

bool SegmentLocations::update_live(const std::vector<LiveNotice>& notices) {
  std::unique_lock lock(map_mutex_);
  const bool any_vanished = map_->update_live(notices, revision_ + 1);
  lock.unlock();
  count_update();
  return any_vanished;
}

bool SegmentLocations::is_orphaned(SequenceId sequence) const {
  const std::shared_lock lock(map_mutex_);
  return std::ranges::all_of(map_->live.of(sequence), [this](const LiveHolders::Holder& holder) {
    return !holder.announced && holder.vanished_at <= view_read_after_;
  });
}

void SegmentLocations::count_update() {
  const std::scoped_lock lock(waiting_mutex_);
  ++revision_;
  updated_.notify_all();
}

SegmentLocations::Choice SegmentLocations::choose(std::span<const Slice> slices,
                                                  std::span<const std::uint32_t> wanted,
                                                  const Exclusions& exclusions) const {
  if (wanted.empty()) return {};
  const std::uint64_t revision = revision_;
  const std::shared_lock lock(map_mutex_);
  Choice choice = map_->choose(slices, wanted, exclusions);
  choice.revision = revision;
  return choice;
}

bool SegmentLocations::wait_for_update(std::uint64_t revision, Millis longest) const {
  std::unique_lock lock(waiting_mutex_);
  return updated_.wait_for(lock, std::chrono::milliseconds(longest),
                           [&] { return revision_ != revision; });
}

std::vector<std::string> SegmentLocations::servers_of(const SegmentId& id) const {
  const std::shared_lock lock(map_mutex_);
  return map_->servers_of(id);
}

std::vector<std::string> SegmentLocations::live_servers_of(const SegmentRecord& segment) const {
  if (segment.live.stage == LiveStage::kNone) return {};
  const std::shared_lock lock(map_mutex_);
  std::vector<std::string> addresses;
  for (const LiveHolders::Holder& holder : map_->live.of(segment.live.sequence)) {
    if (holder.announced) addresses.push_back(map_->address_of(holder.server));
  }
  return addresses;
}

std::optional<LoadFailure> SegmentLocations::load_failure(const SegmentId& id) const {
  const std::shared_lock lock(map_mutex_);
  const auto found = map_->failures.find(id);
  return found == map_->failures.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ogham
