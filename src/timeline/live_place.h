#pragma once

#include <cstdint>

namespace ogham {

/// Numbers every stream's sequences from 1. A sequence is the rows between two checkpoints, which
/// are published together with the position that they reach.
using SequenceId = std::int64_t;

/// How far a streamed segment has come. A copy at one stage can answer for any earlier one.
enum class LiveStage : std::uint8_t {
  kNone,       // It was never live, or a Historical has taken it over.
  kOpen,       // Rows are still arriving, so any copy is good enough.
  kClosed,     // Later rows are in another sequence, so only a copy that has all of its own is.
  kPublished,  // It has a file, which a copy must equal.
};

/// Where a realtime node keeps a segment's rows. Nodes know no segment ids, so that the same rows
/// can be given another under a higher version without them. A plain value.
struct LivePlace {
  SequenceId sequence = 0;  // 0 if it was not streamed.
  std::uint32_t slot = 0;   // One stretch of time within the sequence.
  LiveStage stage = LiveStage::kNone;

  bool is_pending() const { return stage == LiveStage::kOpen || stage == LiveStage::kClosed; }
};

}  // namespace ogham
