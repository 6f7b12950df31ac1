#include "roles/broker/replica_choice.h"

#include <tuple>

#include "base/hash.h"

namespace ogham {

std::size_t choose_replica(std::span<const Replica* const> replicas, std::uint64_t segment_hash) {
  const auto standing = [](const Replica& replica) {
    return std::tuple(replica.announced, !replica.avoided, replica.priority);
  };
  const auto liking = [segment_hash](const Replica& replica) {
    return hash_word(hash_word(replica.seed ^ segment_hash));
  };
  std::size_t favourite = 0;
  std::size_t idlest = 0;
  for (std::size_t place = 1; place < replicas.size(); ++place) {
    const Replica& replica = *replicas[place];
    if (standing(replica) > standing(*replicas[favourite])) {
      favourite = idlest = place;
    } else if (standing(replica) == standing(*replicas[favourite])) {
      if (liking(replica) > liking(*replicas[favourite])) favourite = place;
      if (replica.load < replicas[idlest]->load) idlest = place;
    }
  }
  const std::uint64_t least = replicas[idlest]->load;
  return replicas[favourite]->load > least + 1 + (least / 8) ? idlest : favourite;
}

}  // namespace ogham
