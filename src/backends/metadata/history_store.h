#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"

namespace ogham {

/// What a change did. These are stored, and shown.
namespace actions {
constexpr std::string_view kAppend = "append";
constexpr std::string_view kReplace = "replace";
constexpr std::string_view kDelete = "delete";
constexpr std::string_view kDrop = "drop";
constexpr std::string_view kCompact = "compact";
constexpr std::string_view kAutoCompact = "auto-compact";
constexpr std::string_view kMarkUnused = "mark-unused";
constexpr std::string_view kMarkUsed = "mark-used";
constexpr std::string_view kKill = "kill";
constexpr std::string_view kUndo = "undo";
}  // namespace actions

/// A change that a task or a user has made to a datasource. What streams publish is left out.
struct HistoryEntry {
  ChangeId change = 0;
  Millis made_at = 0;
  std::string action;
  std::string task;        // Empty if none made it.
  ChangeId undoes = 0;     // For an undo.
  ChangeId undone_by = 0;  // An undo that has not been undone itself.
  // The segments that it published, marked or killed.
  std::uint64_t segments = 0;
  std::uint64_t rows = 0;
  std::vector<Interval> chunks;  // Ascending, with neighbours joined.
};

/// The history of datasources, and undo. A handle, cheap to make. Thread-safe.
class HistoryStore {
 public:
  explicit HistoryStore(MetadataStore& store) : store_(store) {}

  /// The latest first.
  std::vector<HistoryEntry> history(std::string_view datasource);

  /// The change that an undo would take back: `change`, or for 0 the latest that hid rows and still
  /// stands. Throws kNotFound if there is none, and kConflict, with the reason, if it cannot.
  HistoryEntry check_undo(std::string_view datasource, ChangeId change);

  /// For a running task that locks all of its datasource: publishes, under higher versions, the
  /// files that the chunks of `change` had before it. Throws as check_undo() does. Returns the
  /// publication.
  ChangeId publish_undo(const Epoch& epoch, const TaskRecord& task, ChangeId change,
                        std::string_view report_json);

 private:
  MetadataStore& store_;
};

}  // namespace ogham
