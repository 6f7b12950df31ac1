#include "backends/metadata/history_store.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/metadata/history_rows.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "base/error.h"
#include "base/intervals.h"
#include "base/time_text.h"

namespace ogham {
namespace {

constexpr std::array kHidingActions = {actions::kReplace, actions::kDelete, actions::kDrop,
                                       actions::kCompact, actions::kMarkUnused};

const HistoryEntry& find_target(std::span<const HistoryEntry> history, std::string_view datasource,
                                ChangeId change) {
  const auto is_wanted = [change](const HistoryEntry& entry) {
    if (change != 0) return entry.change == change;
    return entry.undone_by == 0 && std::ranges::contains(kHidingActions, entry.action);
  };
  const auto found = std::ranges::find_if(history, is_wanted);
  if (found == history.end() && change == 0) {
    fail(ErrorKind::kNotFound, "The history of {} has no replace, delete or drop to undo.",
         datasource);
  }
  if (found == history.end()) {
    fail(ErrorKind::kNotFound, "The history of {} has no change {}.", datasource, change);
  }
  if (found->undone_by != 0) {
    fail(ErrorKind::kConflict, "Change {} has already been undone, by change {}.", change,
         found->undone_by);
  }
  if (found->action == actions::kKill || found->action == actions::kMarkUsed) {
    fail(ErrorKind::kConflict, "Change {} is a {}, which cannot be undone.", change, found->action);
  }
  return *found;
}

/// Leaves out what a stream had only allocated, and what a task published and then failed to load.
std::vector<SegmentRecord> select_used_before(SqlConnection& sql, std::string_view datasource,
                                              ChangeId change) {
  return select_segments(sql,
                         fmt::format("datasource = ? AND published_in < ?"
                                     " AND (used = 1 OR changed_in >= ?) AND NOT {}"
                                     " AND (sequence_id = 0 OR file_id IS NOT NULL OR killed = 1)",
                                     kIsWithdrawn),
                         {datasource, change, change});
}

/// Works out what takes one change back. It needs a transaction, and changes nothing.
class UndoPlan {
 public:
  UndoPlan(SqlConnection& sql, std::string_view datasource, ChangeId change)
      : sql_(sql),
        datasource_(datasource),
        history_(select_history(sql, datasource)),
        target_(find_target(history_, datasource, change)),
        before_(select_used_before(sql, datasource, target_.change)),
        timeline_(timeline_of(before_)) {
    find_sets();
    check_later_changes();
    check_streams();
    check_files();
  }

  const HistoryEntry& target() const { return target_; }

  /// Calls `add` with each segment to publish, and the id of the one whose file it shares, if any.
  /// The old sets keep their order, above `version`.
  void for_each_segment(Millis version, const auto& add) const {
    for (const Interval gap : gaps()) {
      add({.id = {.datasource = datasource_, .interval = gap, .version = version},
           .core_partitions = 1},
          nullptr);
    }
    std::map<Millis, Millis> new_versions;
    for (const auto& [name, entries] : sets_) {
      const auto [renamed, is_new] = new_versions.try_emplace(name.first, version + 1);
      if (is_new) ++version;
      for (const auto [partition, entry] : std::views::enumerate(entries)) {
        SegmentRecord segment = before_[entry];
        segment.id.version = renamed->second;
        segment.id.partition = static_cast<std::uint32_t>(partition);
        segment.core_partitions = static_cast<std::uint32_t>(entries.size());
        segment.live.stage = LiveStage::kNone;
        add(std::move(segment), &before_[entry].id);
      }
    }
  }

 private:
  /// A file comes back with all of its chunk, and so must whatever used to hide a part of that. So
  /// must all that a later compaction has merged with those times, as it may have moved rows.
  void find_sets() {
    std::vector<Interval> unexplored = target_.chunks;
    std::vector<Interval> explored;
    std::vector<Interval> merged = compacted_since();
    while (!unexplored.empty()) {
      const Interval next = explored.emplace_back(unexplored.back());
      unexplored.pop_back();
      for (const Timeline::Span& span : timeline_.lookup(next)) {
        if (sets_.try_emplace({span.version, span.chunk}, span.entries).second) {
          unexplored.push_back(span.chunk);
        }
      }
      const auto reached =
          std::ranges::partition(merged, [next](Interval one) { return !one.overlaps(next); });
      unexplored.append_range(reached);
      merged.erase(reached.begin(), reached.end());
    }
    times_ = join_intervals(std::move(explored));
  }

  std::vector<Interval> compacted_since() const {
    std::vector<Interval> chunks;
    for (const HistoryEntry& entry : history_) {
      if (entry.change > target_.change && entry.action == actions::kAutoCompact) {
        chunks.append_range(entry.chunks);
      }
    }
    return chunks;
  }

  /// The times that may have been filled since, and that were empty.
  std::vector<Interval> gaps() const {
    std::vector<Interval> gaps;
    for (Interval rest : times_) {
      for (const Timeline::Span& span : timeline_.lookup(rest)) {
        gaps.push_back({.start = rest.start, .end = span.interval.start});
        rest.start = span.interval.end;
      }
      gaps.push_back(rest);
    }
    std::erase_if(gaps, std::mem_fn(&Interval::empty));
    return gaps;
  }

  void check_later_changes() const {
    for (const HistoryEntry& later : history_) {
      if (later.change == target_.change) return;
      const bool cancels_out = later.undone_by != 0 || later.undoes > target_.change;
      if (cancels_out || later.action == actions::kAutoCompact || later.action == actions::kKill) {
        continue;
      }
      for (const Interval chunk : later.chunks) {
        if (!any_overlaps(times_, chunk)) continue;
        refuse(fmt::format("change {} ({}) has touched {} since, and would be lost", later.change,
                           later.action, format_interval(chunk)));
      }
    }
  }

  void check_streams() const {
    for (const SegmentRecord& streamed :
         select_segments(sql_,
                         "datasource = ? AND sequence_id > 0"
                         " AND (publication > ? OR (publication = 0 AND used = 1))",
                         {datasource_, target_.change})) {
      if (!any_overlaps(times_, streamed.id.interval)) continue;
      refuse(fmt::format("a stream has added rows to {} since, which would be lost",
                         format_interval(streamed.id.interval)));
    }
  }

  void check_files() const {
    for (const SegmentRecord& killed :
         select_segments(sql_, "datasource = ? AND killed = 1 AND changed_in >= ?",
                         {datasource_, target_.change})) {
      const SegmentId& id = killed.id;
      if (killed.publication >= target_.change || !sets_.contains({id.version, id.interval})) {
        continue;
      }
      refuse(
          fmt::format("the files that {} had before it are gone, by a kill task or because the "
                      "grace period has passed",
                      format_interval(id.interval)));
    }
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorKind::kConflict, "Change {} ({}) of {} cannot be undone: {}.", target_.change,
         target_.action, datasource_, reason);
  }

  SqlConnection& sql_;
  std::string datasource_;
  std::vector<HistoryEntry> history_;
  const HistoryEntry& target_;
  std::vector<SegmentRecord> before_;  // Those that were used just before the change.
  Timeline timeline_;
  std::map<std::pair<Millis, Interval>, std::span<const std::uint32_t>> sets_;  // To bring back.
  std::vector<Interval> times_;  // All that the undo writes.
};

}  // namespace

std::vector<HistoryEntry> HistoryStore::history(std::string_view datasource) {
  std::vector<HistoryEntry> history;
  store_.read([&] { history = select_history(*store_.sql_, datasource); });
  return history;
}

HistoryEntry HistoryStore::check_undo(std::string_view datasource, ChangeId change) {
  HistoryEntry target;
  store_.read([&] { target = UndoPlan(*store_.sql_, datasource, change).target(); });
  return target;
}

ChangeId HistoryStore::publish_undo(const Epoch& epoch, const TaskRecord& task, ChangeId change,
                                    std::string_view report_json) {
  SqlConnection& sql = *store_.sql_;
  ChangeId publication = 0;
  store_.write(epoch, [&] {
    if (!query_integer(sql, "SELECT version FROM ogham_tasks WHERE id = ? AND state = 'running'",
                       {task.id})) {
      fail(ErrorKind::kConflict, "Task {} is no longer running.", task.id);
    }
    const UndoPlan plan(sql, task.datasource, change);
    publication = store_.log_change("publish", task.datasource, task.id);
    std::vector<SegmentRecord> published;
    plan.for_each_segment(task.version, [&](SegmentRecord segment, const SegmentId* old) {
      segment.publication = publication;
      insert_segment(sql, segment, old != nullptr ? file_id_of(sql, *old) : SqlValue(),
                     publication);
      published.push_back(std::move(segment));
    });
    add_to_history(sql,
                   {.change = publication,
                    .action = std::string(actions::kUndo),
                    .task = task.id,
                    .undoes = plan.target().change},
                   published);
    mark_task_published(sql, task.id, publication, report_json);
  });
  return publication;
}

}  // namespace ogham
