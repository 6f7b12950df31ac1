#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "backends/metadata/history_store.h"
#include "base/error.h"
#include "base/time_text.h"
#include "ingest/lifecycle_tasks.h"
#include "ingest/query/query_task.h"
#include "roles/overlord/compactor.h"
#include "roles/overlord/overlord.h"

// What the Overlord does to segments that are already published.

namespace ogham {
namespace {

constexpr int kSecondsForBrokers = 10;

bool locks(const ActiveTask& task, const std::string& datasource, Interval interval) {
  return task.has_own_lock() &&
         locks_conflict(task.lock, {.datasource = datasource, .intervals = {interval}});
}

}  // namespace

// A task that has read the chunk would publish it as it was, and so take the marking back.
std::size_t Overlord::mark(const SegmentChoice& choice, bool used) {
  Marking marking;
  as_leader([&] {
    std::vector<ActiveTask> holders;
    for (const ActiveTask& task : table_.read()) {
      if (!locks(task, choice.datasource, choice.within)) continue;
      if (is_automatic_compaction(task.record.id)) {
        fail_task(task.record.id, "It made way for the marking of segments.");
      } else if (task.record.state != TaskState::kWaiting) {
        holders.push_back(task);
      }
    }
    const auto veto = [&holders](std::span<const SegmentRecord> segments) {
      for (const SegmentRecord& segment : segments) {
        for (const ActiveTask& task : holders) {
          if (!locks(task, segment.id.datasource, segment.id.interval)) continue;
          fail(ErrorKind::kConflict,
               "Task {} is writing {}. Nothing was marked. Wait for it, or shut it down.",
               task.record.id, format_interval(segment.id.interval));
        }
      }
    };
    LifecycleStore store(metadata_);
    table_.write([&] {
      marking =
          used ? store.mark_used(epoch_, choice, veto) : store.mark_unused(epoch_, choice, veto);
    });
    announce_change(marking.change);
  });
  for (int second = 0; second < kSecondsForBrokers; ++second) {
    streams_.pause_for_brokers(marking.change);
  }
  return marking.changed;
}

TaskActionReply Overlord::act(const std::string& id, const KillSegments& request) {
  running(id);
  const boost::json::value spec = parse_json(metadata_.task_spec(id), "The task");
  LifecycleStore store(metadata_);
  KillProgress progress = {.killed_segments =
                               store.kill(epoch_, parse_kill_task(JsonField(&spec, "")), id)};
  store.forget_files(epoch_, request.removed_files);
  for (const auto& [file, key] : store.needless_files()) {
    progress.files.push_back(file);
    progress.keys.push_back(key);
  }
  return progress;
}

TaskActionReply Overlord::act(const std::string& id, const PublishUndo& request) {
  if (has_published(id)) return Done();
  const TaskRecord task = running(id).record;
  const boost::json::value spec = parse_json(metadata_.task_spec(id), "The task");
  duty_.wake();
  table_.write([&] {
    announce_change(HistoryStore(metadata_).publish_undo(
        epoch_, task, parse_undo_task(JsonField(&spec, "")), request.report_json));
  });
  return Done();
}

std::string_view Overlord::action_of(const ActiveTask& task, const PublishSegments& request) {
  const TaskRecord& record = task.record;
  if (task.lock.mode == Lock::Mode::kAppend) return actions::kAppend;
  if (record.type == kCompactionType) {
    return is_automatic_compaction(record.id) ? actions::kAutoCompact : actions::kCompact;
  }
  if (record.type != kSqlTaskType || task.drops_existing) return actions::kReplace;
  const bool clears_all =
      request.segments.empty() && std::ranges::contains(request.cleared, kEternity);
  return clears_all ? actions::kDrop : actions::kDelete;
}

}  // namespace ogham
