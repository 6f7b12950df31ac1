#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "protocol/notices.h"
#include "roles/inventory.h"

namespace ogham {

/// A position in ClusterState::servers(), which an address keeps.
using ServerIndex = std::uint32_t;

/// Why an order was given, the most urgent first.
enum class Purpose : std::uint8_t { kDrop, kFirstCopy, kReplica, kMove };

struct Order {
  ServerIndex server = 0;
  Purpose purpose = Purpose::kDrop;
  LoadOrder order;
};

struct Copy {
  enum class State : std::uint8_t { kServed, kLoading, kDropping };

  ServerIndex server = 0;
  State state = State::kServed;
};

using Copies = boost::container::small_vector<Copy, 3>;

struct ServerState {
  enum class Presence : std::uint8_t {
    kLive,
    kLost,  // It may come back, and its copies are remembered.
    kGone,
  };

  HistoricalNotice notice;  // The last one seen.
  Presence presence = Presence::kGone;
  Millis lost_at = 0;
  /// False if it was lost before this Coordinator's time, and so may hold any older segment.
  bool copies_known = true;
  std::uint64_t segments = 0;  // Announced.
  std::map<SegmentId, Order> queue;
  std::map<SegmentId, LoadFailure> failures;

  bool is_live() const { return presence == Presence::kLive; }
};

/// What a Coordinator tells its successor about a Historical.
struct KnownServer {
  std::string address;
  std::string tier;
  std::optional<Millis> lost_at;

  bool operator==(const KnownServer&) const = default;
};

/// The Historicals, the copies that they have, and the orders that they have yet to carry out.
/// Bookkeeping alone: it has no clock and makes no choices.
class ClusterState {
 public:
  /// Each of `known` counts as lost until it is seen.
  ClusterState(std::span<const KnownServer> known, Millis now);

  /// Follows Inventory::refresh().
  void observe(const std::map<std::string, Inventory::Server>& live,
               std::span<const Inventory::Change> changes, Millis now);
  /// Replaces all failures, and withdraws the orders that failed.
  void observe_failures(std::span<const LoadFailures> reports);
  /// Gives up on the servers that were lost at or before `time`.
  void forget_lost(Millis time);

  void book(const Order& order);
  /// The server may load the segment all the same.
  void cancel_load(ServerIndex server, const SegmentId& segment);

  const std::vector<ServerState>& servers() const { return servers_; }
  /// No segment has an empty list.
  const std::map<SegmentId, Copies>& copies() const { return copies_; }
  std::vector<KnownServer> known_servers() const;

 private:
  ServerIndex index_of(const std::string& address);
  void add_served(ServerIndex server, const SegmentId& segment);
  void remove_copy(ServerIndex server, const SegmentId& segment);
  void remove_all_copies(ServerIndex server);
  void withdraw_orders(ServerIndex server);

  std::vector<ServerState> servers_;
  std::map<std::string, ServerIndex> indexes_;  // By address.
  std::map<SegmentId, Copies> copies_;
};

}  // namespace ogham
