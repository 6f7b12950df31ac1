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

  void wake() { small_.wake(); }
  void stop();

 private:
  struct Merge;

  void run_round(bool large);
  /// The most urgent first. Needs the node's mutex, as do the next two.
  std::vector<Merge> plan();
  void plan_for(LiveSequence& sequence, bool relieves, std::vector<Merge>& merges);
  void pass_on_merged_sequences();

  void perform(const Merge& merge);
  LiveSlot::Final describe(const Merge& merge, const Piece& piece,
                           std::unique_ptr<ScratchFile> file) const;

  NodeState& node_;
  std::function<void()> on_merged_;
  Errand small_;
  Errand large_;
};

}  // namespace ogham
