#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/records.h"
#include "backends/storage/deep_storage.h"
#include "ingest/steps.h"
#include "ingest/task_progress.h"

// The files in deep storage that a task shares with its subtasks. They are garbage once it ends.

namespace ogham {

constexpr std::string_view kShuffleFolder = "shuffle";

/// What starts the key of each of a task's files.
std::string shuffle_prefix(std::string_view task_id);

/// What ends the key of a SubtaskOutcome.
constexpr std::string_view kOutcomeSuffix = ".outcome";

/// All that one attempt at a step has done. A parent takes one for each step, and so an attempt
/// that is repeated counts once.
struct SubtaskOutcome {
  std::string subtask;
  StepResult result;
  std::vector<SegmentRecord> segments;
  TaskTotals totals;
};

/// Stores bytes with a checksum: damage to an outcome could otherwise lose a segment unnoticed.
void put_checked(DeepStorage& storage, const std::string& key, std::string_view bytes,
                 const std::string& scratch_folder);

/// Throws kNotFound or kCorrupt.
std::string fetch_checked(DeepStorage& storage, const std::string& key,
                          const std::string& scratch_folder);

}  // namespace ogham
