#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "roles/peon/realtime/node_state.h"

namespace ogham {

/// Merges a node's pieces in the background: to keep them few, to free memory, and to make the
/// final file of each slot of a closed sequence. Thread-safe.
class Merger {
 public:
  /// `on_merged` is called when a sequence has all of its final files.
  Merger(NodeState& node, std::function<void()> on_merged);

  void wake() { in_memory_.wake(); }
  void stop();

 private:
  struct Merge;

  /// Each kind is an errand, so that a full disk or a long merge holds up no other.
  enum class Kind : std::uint8_t { kInMemory, kSmallFile, kLargeFile };

  Errand& errand_for(Kind kind);
  void run_round(Kind kind);
  /// The most urgent first. Needs the node's mutex, as do the next two.
  std::vector<Merge> plan();
  void plan_for(LiveSequence& sequence, bool relieves, std::vector<Merge>& merges);
  void pass_on_merged_sequences();

  void perform(const Merge& merge);
  LiveSlot::Held make(const Merge& merge) const;
  LiveSlot::Final describe(const Merge& merge, const LiveSlot::Held& merged) const;

  NodeState& node_;
  std::function<void()> on_merged_;
  Errand in_memory_;  // It also wakes the others.
  Errand small_files_;
  Errand large_files_;
};

}  // namespace ogham
