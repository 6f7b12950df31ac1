#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "backends/storage/deep_storage.h"
#include "roles/duty.h"
#include "roles/overlord/upkeep.h"
#include "roles/uploads.h"

namespace ogham {

/// Removes from deep storage what tasks no longer need. It has its own thread and outlives each
/// Overlord's term, so that slow storage holds up nobody. It goes by the metadata store, so even
/// the janitor of a deposed Overlord does no harm. Thread-safe; no call waits.
class Janitor {
 public:
  Janitor(MetadataStore& metadata, DeepStorage& storage, Uploads& uploads,
          std::string scratch_folder);

  /// For those of a task that has ended.
  void remove_uploads(const std::vector<std::string>& ids);

  /// Looks for stale uploads, and for what the subtasks of ended tasks have left.
  void sweep();

  /// Asks for one pass of the clean-up. If that fails, it is not repeated until asked for again.
  void clean_up(const Epoch& epoch, const Upkeep& upkeep);

 private:
  void run_round();
  void sweep_now();
  void clean_up_if_asked();
  void remove_unpublished_segments(const std::string& outcome_key);

  MetadataStore& metadata_;
  DeepStorage& storage_;
  Uploads& uploads_;
  std::string scratch_folder_;
  std::mutex mutex_;
  std::set<std::string> used_uploads_;
  std::uint64_t sweeps_asked_ = 0;
  std::uint64_t sweeps_done_ = 0;
  std::optional<std::pair<Epoch, Upkeep>> clean_up_asked_;
  Duty duty_;
};

}  // namespace ogham
