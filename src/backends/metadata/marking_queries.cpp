#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/metadata/history_rows.h"
#include "backends/metadata/lifecycle_store.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "base/error.h"
#include "base/time_text.h"

namespace ogham {
namespace {

using Segments = std::vector<SegmentRecord>;
using SetName = std::pair<Interval, Millis>;

SetName set_of(const SegmentRecord& segment) {
  return {segment.id.interval, segment.id.version};
}

Segments select_chosen(SqlConnection& sql, const SegmentChoice& choice,
                       std::string_view condition) {
  Segments segments = select_segments(
      sql, fmt::format("datasource = ? AND chunk_start >= ? AND chunk_end <= ? AND {}", condition),
      {choice.datasource, choice.within.start, choice.within.end});
  std::erase_if(segments, [&](const SegmentRecord& one) { return !choice.includes(one.id); });
  return segments;
}

void check_ids(SqlConnection& sql, const SegmentChoice& choice) {
  if (!choice.ids) return;
  std::set<std::string> unknown = *choice.ids;
  for (const SegmentRecord& segment : select_chosen(sql, choice, "killed = 0")) {
    unknown.erase(segment.id.to_string());
  }
  if (unknown.empty()) return;
  fail(ErrorKind::kNotFound, "Datasource {} has no segment {}. Nothing was marked.",
       choice.datasource, *unknown.begin());
}

/// A set that lacks a part of its core would be hidden whole, so the rest of it stands alone.
void mend_sets(SqlConnection& sql, const Segments& marked, ChangeId change) {
  std::map<SetName, Segments> sets;
  for (const SegmentRecord& segment : marked) sets.try_emplace(set_of(segment));
  for (SegmentRecord& segment :
       select_segments(sql, "datasource = ? AND used = 1", {marked.front().id.datasource})) {
    if (const auto set = sets.find(set_of(segment)); set != sets.end()) {
      set->second.push_back(std::move(segment));
    }
  }
  for (const Segments& set : sets | std::views::values) {
    if (!timeline_of(set).lookup(kEternity).empty()) continue;
    const std::vector<SegmentId> ids(std::from_range,
                                     set | std::views::transform(&SegmentRecord::id));
    update_segments(sql, ids, "core_partitions = 0", change);
  }
}

/// Those that the Coordinator is about to mark unused.
std::vector<SegmentId> overshadowed_ids(SqlConnection& sql, std::string_view datasource) {
  Segments due = select_segments(sql, "datasource = ? AND used = 1 AND due = 1", {datasource});
  std::erase_if(due, std::mem_fn(&SegmentRecord::is_pending));
  std::vector<SegmentId> ids;
  for (const std::uint32_t entry : timeline_of(due).overshadowed()) ids.push_back(due[entry].id);
  return ids;
}

/// Those of `unused` that queries would read, were they all used.
Segments not_overshadowed(const Segments& unused, const Segments& used) {
  std::vector<TimelineEntry> entries;
  for (const Segments* segments : {&unused, &used}) {
    for (const SegmentRecord& segment : *segments) {
      entries.emplace_back(segment.timeline_entry()).core_partitions = 0;
    }
  }
  const std::set<std::uint32_t> hidden(std::from_range, Timeline(entries).overshadowed());
  Segments visible;
  for (std::uint32_t entry = 0; entry < unused.size(); ++entry) {
    if (!hidden.contains(entry)) visible.push_back(unused[entry]);
  }
  return visible;
}

/// A stream that has found a chunk empty has begun it anew, under the lowest version.
void check_nothing_newer_is_hidden(const Segments& revived, const Segments& used) {
  const Timeline timeline = timeline_of(used);
  for (const SegmentRecord& old : revived) {
    for (const Timeline::Span& span : timeline.lookup(old.id.interval)) {
      if (span.version > old.id.version || SetName(span.chunk, span.version) == set_of(old)) {
        continue;
      }
      const auto is_newer = [&](std::uint32_t entry) {
        return used[entry].is_pending() || used[entry].publication > old.publication;
      };
      if (std::ranges::none_of(span.entries, is_newer)) continue;
      fail(ErrorKind::kConflict,
           "Segment {} would hide the rows that have arrived in {} since. Nothing was marked.",
           old.id.to_string(), format_interval(span.interval));
    }
  }
}

/// Such a tombstone must stay, or marking used would bring back the rows that it has deleted.
bool hides_unused_rows(SqlConnection& sql, const SegmentRecord& segment) {
  if (segment.file || segment.live.sequence != 0) return false;
  const SegmentId& id = segment.id;
  return query_integer(sql,
                       "SELECT COUNT(*) FROM ogham_segments WHERE datasource = ? AND used = 0"
                       " AND file_id IS NOT NULL AND chunk_start < ? AND chunk_end > ?"
                       " AND version < ?",
                       {id.datasource, id.interval.end, id.interval.start, id.version}) > 0;
}

}  // namespace

bool SegmentChoice::includes(const SegmentId& id) const {
  return within.covers(id.interval) && (!versions || versions->contains(id.version)) &&
         (!ids || ids->contains(id.to_string()));
}

Marking LifecycleStore::mark_unused(const Epoch& epoch, const SegmentChoice& choice,
                                    const Veto& veto) {
  SqlConnection& sql = *store_.sql_;
  Marking marking;
  store_.write(epoch, [&] {
    marking = {};
    check_ids(sql, choice);
    // These go first, or marking what has replaced them would bring them back.
    if (const auto replaced = overshadowed_ids(sql, choice.datasource); !replaced.empty()) {
      marking.change = store_.log_change("retire", choice.datasource);
      update_segments(sql, replaced, "used = 0, due = 0", marking.change);
    }
    Segments segments = select_chosen(sql, choice, "used = 1");
    std::erase_if(segments, std::mem_fn(&SegmentRecord::is_pending));
    if (segments.empty()) return;
    veto(segments);
    const ChangeId change = store_.log_change("retire", choice.datasource);
    const std::vector<SegmentId> ids(std::from_range,
                                     segments | std::views::transform(&SegmentRecord::id));
    update_segments(sql, ids, "used = 0, due = 0", change);
    mend_sets(sql, segments, change);
    add_to_history(sql, {.change = change, .action = std::string(actions::kMarkUnused)}, segments);
    marking = {.changed = segments.size(), .change = change};
  });
  return marking;
}

// They are due at once, like cold segments that come back: a task that saw the chunk without them
// could replace them unread.
Marking LifecycleStore::mark_used(const Epoch& epoch, const SegmentChoice& choice,
                                  const Veto& veto) {
  SqlConnection& sql = *store_.sql_;
  Marking marking;
  store_.write(epoch, [&] {
    marking = {};
    check_ids(sql, choice);
    const Segments used = select_segments(sql, "datasource = ? AND used = 1", {choice.datasource});
    const Segments segments =
        not_overshadowed(select_chosen(sql, choice,
                                       fmt::format("used = 0 AND killed = 0 AND NOT {}"
                                                   " AND (sequence_id = 0 OR file_id IS NOT NULL)",
                                                   kIsWithdrawn)),
                         used);
    if (segments.empty()) return;
    veto(segments);
    check_nothing_newer_is_hidden(segments, used);
    const ChangeId change = store_.log_change("revive", choice.datasource);
    for (const SegmentId& id : segments | std::views::transform(&SegmentRecord::id)) {
      sql.run(
          fmt::format("UPDATE ogham_segments SET used = 1, due = 1, live_stage = 0,"
                      " changed_in = ? WHERE {}",
                      kIsSegment),
          {change, id.datasource, id.interval.start, id.interval.end, id.version, id.partition});
    }
    mend_sets(sql, segments, change);
    add_to_history(sql, {.change = change, .action = std::string(actions::kMarkUsed)}, segments);
    marking = {.changed = segments.size(), .change = change};
  });
  return marking;
}

std::size_t LifecycleStore::kill(const Epoch& epoch, const KillOrder& order,
                                 std::string_view task) {
  SqlConnection& sql = *store_.sql_;
  const SegmentChoice& choice = order.segments;
  std::size_t killed = 0;
  store_.write(epoch, [&] {
    if (!task.empty()) {
      killed = query_integer(sql,
                             "SELECT segment_count FROM ogham_history"
                             " WHERE datasource = ? AND task_id = ?",
                             {choice.datasource, task})
                   .value_or(0);
      if (killed > 0) return;
    }
    // In this order a tombstone comes after what it used to hide.
    const Segments unused = select_segments(
        sql,
        "datasource = ? AND used = 0 AND killed = 0 AND"
        " (SELECT made_at FROM ogham_changes WHERE ogham_changes.id = changed_in) <= ?"
        " ORDER BY version, chunk_start, partition_number",
        {choice.datasource, order.unused_by});
    Segments segments;
    for (const SegmentRecord& segment : unused) {
      if (segments.size() == order.limit) break;
      if (!choice.includes(segment.id) || hides_unused_rows(sql, segment)) continue;
      run_on_segment(sql, "UPDATE ogham_segments SET killed = 1, file_id = NULL, live_stage = 0",
                     segment.id);
      segments.push_back(segment);
    }
    killed = segments.size();
    if (task.empty()) return;
    add_to_history(sql,
                   {.change = store_.log_change("kill", choice.datasource, task),
                    .action = std::string(actions::kKill),
                    .task = std::string(task)},
                   segments);
  });
  return killed;
}

}  // namespace ogham
