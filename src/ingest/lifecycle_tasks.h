#pragma once

#include <string>
#include <string_view>

#include "backends/metadata/lifecycle_store.h"
#include "formats/json_field.h"
#include "ingest/batch_task.h"

// The specs of the tasks that read no rows, and only change which segments there are.

namespace ogham {

constexpr std::string_view kKillTaskType = "kill";
constexpr std::string_view kUndoTaskType = "undo";

inline bool is_lifecycle_task(std::string_view type) {
  return type == kKillTaskType || type == kUndoTaskType;
}

// Each of these throws as summarise_task does.

TaskSummary summarise_lifecycle_task(const JsonField& task);

/// Reads the fields interval and versions.
SegmentChoice parse_segment_choice(std::string datasource, const JsonField& given);
KillOrder parse_kill_task(const JsonField& task);
/// The change to undo, or 0 for the latest.
ChangeId parse_undo_task(const JsonField& task);

}  // namespace ogham
