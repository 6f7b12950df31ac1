#pragma once

#include <cstdint>
#include <span>

#include "exec/query_context.h"
#include "expr/aggregate.h"

namespace ogham {

/// The rows from `first` up to `end`, perhaps none.
struct Frame {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - first; }
  bool operator==(const Frame&) const = default;
};

/// Any aggregate over each row's frame, in O(n log n) however long the frames are. `inputs` are its
/// arguments, and its filter if it has one, flat and with a row for each frame.
Vector aggregate_frames(const AggregateCall& call, std::span<const Vector> inputs,
                        std::span<const Frame> frames, const QueryContext& context);

}  // namespace ogham
