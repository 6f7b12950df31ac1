#pragma once

#include <span>
#include <string>
#include <vector>

#include "roles/peon/realtime/node_state.h"

namespace ogham {

/// Takes a node's merged sequences through upload, publication and hand-off, oldest first, and its
/// rejected rows to the Overlord. Thread-safe.
class Courier {
 public:
  explicit Courier(NodeState& node);

  void wake_to_upload() { upload_.wake(); }

  /// Only the latest wait, as only those would be kept. Needs the node's mutex.
  void add_rejects(std::vector<RejectedRow> rejects);

  void stop();

 private:
  /// The oldest at that step, or null. While it is there, nobody else changes it.
  LiveSequence* first_at(LiveSequence::Step step) const;

  void upload();
  void publish();
  /// Whether this node's files have the same bytes as those that were published.
  bool settle(const LiveSequence& sequence, std::vector<std::string> published_keys);
  void hand_off();
  void report_rejects();
  void remove_unwanted_uploads();

  NodeState& node_;
  std::size_t uploaded_slots_ = 0;          // Of the sequence being uploaded.
  std::vector<std::string> unwanted_keys_;  // Under the node's mutex.
  Millis hand_off_pause_ = 0;
  Errand upload_;
  Errand publish_;
  Errand hand_off_;
  Errand report_;
};

}  // namespace ogham
