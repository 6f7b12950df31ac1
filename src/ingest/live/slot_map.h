#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "backends/metadata/stream_store.h"
#include "base/granularity.h"

namespace ogham {

/// The chunks to ask for, for ascending times: those of `granularity` if they are at most about
/// `room`, and otherwise as many longer ones, so that wild times cannot make a segment each. The
/// year from `now`, whose rows are yet to come, never shares a chunk with other times.
std::vector<Interval> choose_chunks(std::span<const Millis> times, const Granularity& granularity,
                                    std::size_t room, Millis now);

/// The slots that a sequence has been given.
class SlotMap {
 public:
  /// Returns all of the sequence's slots.
  using Allocate = std::function<std::vector<Slot>(std::vector<SlotWish> wishes)>;

  std::size_t size() const { return by_end_.size(); }

  /// Null if there is none.
  const Slot* find(Millis time) const;

  /// Asks until each of `times` has a slot, and at least once.
  void cover(std::vector<Millis> times, const Granularity& granularity, std::size_t room,
             const Allocate& allocate);

 private:
  std::map<Millis, Slot> by_end_;
};

}  // namespace ogham
