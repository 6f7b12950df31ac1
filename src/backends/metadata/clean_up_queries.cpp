#include <string>
#include <vector>

#include <fmt/format.h>

#include "backends/metadata/lifecycle_store.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_records.h"

namespace ogham {
namespace {

constexpr std::string_view kNeedless =
    "NOT EXISTS (SELECT 1 FROM ogham_segments WHERE file_id = ogham_files.id)";

// These two follow a query on ogham_segments, and go on with a condition on the row `other`.
constexpr std::string_view kOtherInSet =
    "SELECT 1 FROM ogham_segments other WHERE other.datasource = ogham_segments.datasource"
    " AND other.chunk_start = ogham_segments.chunk_start"
    " AND other.chunk_end = ogham_segments.chunk_end AND other.version = ogham_segments.version";
constexpr std::string_view kOtherOverlapping =
    "SELECT 1 FROM ogham_segments other WHERE other.datasource = ogham_segments.datasource"
    " AND other.chunk_start < ogham_segments.chunk_end"
    " AND other.chunk_end > ogham_segments.chunk_start";

constexpr std::string_view kBusyDatasources =
    "SELECT datasource FROM ogham_tasks WHERE state IN ('running', 'published')"
    " AND task_type <> 'index_kafka'";

template <typename Texts>
Texts select_texts(SqlConnection& sql, std::string_view query) {
  Texts texts;
  sql.run(std::string(query), {},
          [&](auto row) { texts.insert(texts.end(), SqlRow(row).bytes()); });
  return texts;
}

/// The highest partition of a set that can still grow stays, or its id would be given out again.
void forget_killed_segments(SqlConnection& sql, ChangeId horizon) {
  const std::string condition = fmt::format(
      "killed = 1 AND changed_in <= ? AND (EXISTS ({0}"
      " AND other.partition_number > ogham_segments.partition_number)"
      " OR (version <> ? AND NOT EXISTS ({0} AND other.killed = 0)))",
      kOtherInSet);
  for (const SegmentRecord& segment : select_segments(sql, condition, {horizon, kStreamVersion})) {
    run_on_segment(sql, "DELETE FROM ogham_segments", segment.id);
  }
  sql.run(
      "UPDATE ogham_segments SET sequence_id = 0"
      " WHERE killed = 1 AND changed_in <= ? AND sequence_id > 0",
      {horizon});
}

/// An abandoned sequence has no time of its own, and goes with those published after it.
void forget_sequences(SqlConnection& sql, ChangeId horizon) {
  const auto last = query_integer(
      sql, "SELECT MAX(id) FROM ogham_sequences WHERE publication BETWEEN 1 AND ?", {horizon});
  const std::string_view old =
      "FROM ogham_sequences WHERE id <= ? AND publication <= ? AND state >= ?"
      " AND NOT EXISTS (SELECT 1 FROM ogham_segments"
      " WHERE ogham_segments.sequence_id = ogham_sequences.id)";
  for (const std::string& statement :
       {fmt::format("DELETE FROM ogham_slots WHERE sequence_id IN (SELECT id {})", old),
        fmt::format("DELETE {}", old)}) {
    sql.run(statement, {last.value_or(0), horizon, stored(SequenceState::kPublished)});
  }
}

void forget_tasks(SqlConnection& sql, Millis cutoff) {
  sql.run(
      "DELETE FROM ogham_task_specs WHERE task_id IN"
      " (SELECT id FROM ogham_tasks WHERE ended_at < ?)",
      {cutoff});
  sql.run("DELETE FROM ogham_tasks WHERE ended_at < ?", {cutoff});
}

}  // namespace

std::map<std::int64_t, std::string> LifecycleStore::needless_files() {
  std::map<std::int64_t, std::string> files;
  store_.read([&] {
    files.clear();
    store_.sql_->run(
        fmt::format("SELECT id, storage_key FROM ogham_files WHERE {} LIMIT 1000", kNeedless), {},
        [&](auto values) {
          SqlRow row(values);
          const std::int64_t id = row.integer();
          files[id] = row.bytes();
        });
  });
  return files;
}

void LifecycleStore::forget_files(const Epoch& epoch, std::span<const std::int64_t> ids) {
  if (ids.empty()) return;
  const std::string remove = fmt::format("DELETE FROM ogham_files WHERE id = ? AND {}", kNeedless);
  store_.write(epoch, [&] {
    for (const std::int64_t id : ids) store_.sql_->run(remove, {id});
  });
}

std::optional<FilesInUse> LifecycleStore::files_in_use() {
  SqlConnection& sql = *store_.sql_;
  std::optional<FilesInUse> in_use;
  store_.read([&] {
    in_use.reset();
    if (store_.counter("file") == 0) return;
    FilesInUse files = {
        .keys = select_texts<std::set<std::string>>(sql, "SELECT storage_key FROM ogham_files"),
        .busy_datasources = select_texts<std::set<std::string>>(sql, kBusyDatasources)};
    sql.run("SELECT id FROM ogham_sequences WHERE state < ?", {stored(SequenceState::kPublished)},
            [&](auto row) { files.unpublished.insert(SqlRow(row).integer()); });
    in_use = std::move(files);
  });
  return in_use;
}

std::vector<std::string> LifecycleStore::datasources_with_unused_segments() {
  std::vector<std::string> names;
  store_.read([&] {
    names = select_texts<std::vector<std::string>>(
        *store_.sql_,
        "SELECT DISTINCT datasource FROM ogham_segments WHERE used = 0 AND killed = 0");
  });
  return names;
}

std::map<ChangeId, Publication> LifecycleStore::publications(std::string_view datasource) {
  std::map<ChangeId, Publication> found;
  store_.read([&] {
    found.clear();
    store_.sql_->run(
        "SELECT id, made_at, task_id FROM ogham_changes WHERE id IN"
        " (SELECT published_in FROM ogham_segments WHERE datasource = ? AND used = 1)",
        {datasource}, [&](auto values) {
          SqlRow row(values);
          const ChangeId change = row.integer();
          found[change] = {.made_at = row.integer(), .task = row.bytes()};
        });
  });
  return found;
}

// A running append may have been told to join a tombstone's set, so those of its datasource wait.
Marking LifecycleStore::retire_idle_tombstones(const Epoch& epoch, Millis cutoff) {
  SqlConnection& sql = *store_.sql_;
  const std::string condition = fmt::format(
      "file_id IS NULL AND sequence_id = 0 AND used = 1 AND due = 1"
      " AND (SELECT made_at FROM ogham_changes WHERE ogham_changes.id = published_in) <= ?"
      " AND datasource NOT IN ({})"
      " AND NOT EXISTS ({} AND other.version < ogham_segments.version AND other.killed = 0)",
      kBusyDatasources, kOtherOverlapping);
  Marking marking;
  store_.write(epoch, [&] {
    marking = {};
    for (const SegmentRecord& tombstone : select_segments(sql, condition, {cutoff})) {
      marking.change = store_.log_change("retire", tombstone.id.datasource);
      update_segments(sql, {&tombstone.id, 1}, "used = 0, due = 0", marking.change);
      release_appends(sql, tombstone.id, marking.change);
      ++marking.changed;
    }
  });
  return marking;
}

void LifecycleStore::forget_records(const Epoch& epoch, Millis cutoff) {
  SqlConnection& sql = *store_.sql_;
  store_.write(epoch, [&] {
    forget_tasks(sql, cutoff);
    const auto first_recent =
        query_integer(sql, "SELECT MIN(id) FROM ogham_changes WHERE made_at >= ?", {cutoff});
    const ChangeId horizon = first_recent ? *first_recent - 1 : store_.counter("change");
    sql.run("UPDATE ogham_counters SET latest = ? WHERE name = 'forgotten' AND latest < ?",
            {horizon, horizon});
    // Undo needs the rows that were killed after a change, so the change goes no later than they.
    sql.run("DELETE FROM ogham_history WHERE change_id <= ?", {horizon});
    forget_killed_segments(sql, horizon);
    forget_sequences(sql, horizon);
    sql.run(
        "DELETE FROM ogham_changes WHERE id <= ?"
        " AND NOT EXISTS (SELECT 1 FROM ogham_segments WHERE changed_in = ogham_changes.id)"
        " AND NOT EXISTS (SELECT 1 FROM ogham_segments WHERE published_in = ogham_changes.id)",
        {horizon});
  });
}

}  // namespace ogham
