#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ogham {

/// A server that could answer for a segment.
struct Replica {
  std::uint64_t seed = 0;  // A hash of its address.
  std::int32_t priority = 0;
  bool announced = true;   // If not, it had the segment when it was last heard of.
  bool avoided = false;    // It has just failed.
  std::uint64_t load = 0;  // The slices that it is being asked for.
};

/// The place of the one to ask, out of at least one: announced, not avoided and of the highest
/// priority, as far as there is a choice. Among equals each segment has a favourite, the same for
/// every query and Broker, whose caches are therefore warm; it gives way only when much busier.
std::size_t choose_replica(std::span<const Replica* const> replicas, std::uint64_t segment_hash);

}  // namespace ogham
