#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/stopwatch.h"
#include "timeline/live_place.h"

namespace ogham {

/// Which servers have the live rows of each sequence, or lately had. Not thread-safe.
class LiveHolders {
 public:
  struct Holder {
    std::uint32_t server = 0;
    bool announced = true;
    std::uint64_t vanished_at = 0;  // The revision of the update that first lacked it.
    Stopwatch gone_for;
  };

  /// `announced` has all the servers of each sequence. Returns whether any has vanished.
  bool update(const std::map<SequenceId, std::vector<std::uint32_t>>& announced,
              std::uint64_t revision);

  std::span<const Holder> of(SequenceId sequence) const;

 private:
  std::map<SequenceId, std::vector<Holder>> holders_;
};

}  // namespace ogham
