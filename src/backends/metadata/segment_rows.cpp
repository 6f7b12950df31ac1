#include "backends/metadata/segment_rows.h"

#include <map>

#include <fmt/format.h>

#include "backends/metadata/columns_json.h"
#include "backends/metadata/partitioning_json.h"
#include "backends/metadata/sql_row.h"

namespace ogham {
namespace {

constexpr std::string_view kSelectSegments =
    "SELECT datasource, chunk_start, chunk_end, version, partition_number, core_partitions, used,"
    " due, cold, published_in, sequence_id, slot_number, live_stage, storage_key, size_bytes,"
    " content_hash, row_count, COALESCE(columns_json, pending_columns_json),"
    " COALESCE(metric_count, pending_metric_count), partitioning_json"
    " FROM ogham_segments LEFT JOIN ogham_files ON ogham_files.id = file_id"
    " LEFT JOIN ogham_sequences ON ogham_sequences.id = sequence_id WHERE ";

constexpr std::string_view kInSet =
    "datasource = ? AND chunk_start = ? AND chunk_end = ? AND version = ?";

/// Most segments have the same columns, so they share one list.
using ColumnLists = std::map<std::string, std::shared_ptr<const std::vector<Field>>>;

SegmentRecord read_segment(SqlRow row, ColumnLists& column_lists) {
  SegmentRecord segment;
  segment.id = {.datasource = row.bytes(),
                .interval = {.start = row.integer(), .end = row.integer()},
                .version = row.integer(),
                .partition = row.integer<std::uint32_t>()};
  segment.core_partitions = row.integer<std::uint32_t>();
  segment.used = row.integer<bool>();
  segment.due = row.integer<bool>();
  segment.cold = row.integer<bool>();
  segment.publication = row.integer();
  segment.live = {.sequence = row.integer(),
                  .slot = row.integer<std::uint32_t>(),
                  .stage = row.integer<LiveStage>()};

  StoredFile file = {.key = row.bytes(),
                     .size_bytes = row.integer<std::uint64_t>(),
                     .hash = row.integer<std::uint64_t>()};
  if (!file.key.empty()) segment.file = std::move(file);
  if (!segment.file && !segment.is_pending()) return segment;
  segment.rows = row.integer<std::uint64_t>();
  auto& [columns_json, fields] = *column_lists.try_emplace(row.bytes()).first;
  if (!fields) fields = std::make_shared<const std::vector<Field>>(parse_columns(columns_json));
  segment.fields = fields;
  segment.metrics = row.integer<std::uint32_t>();
  if (const std::string json = row.bytes(); !json.empty()) {
    segment.partitioning = parse_partitioning(json);
  }
  return segment;
}

void update_set(SqlConnection& sql, const SegmentId& id, std::string_view assignments,
                std::string_view condition, ChangeId change) {
  sql.run(fmt::format("UPDATE ogham_segments SET {}, changed_in = ? WHERE {} AND {}", assignments,
                      kInSet, condition),
          {change, id.datasource, id.interval.start, id.interval.end, id.version});
}

}  // namespace

std::vector<SegmentRecord> select_segments(SqlConnection& sql, std::string_view condition,
                                           std::initializer_list<SqlValue> values) {
  std::vector<SegmentRecord> segments;
  ColumnLists column_lists;
  sql.run(std::string(kSelectSegments).append(condition), values,
          [&](auto row) { segments.push_back(read_segment(SqlRow(row), column_lists)); });
  return segments;
}

std::vector<SegmentRecord> select_overlapping(SqlConnection& sql, std::string_view datasource,
                                              Interval interval) {
  return select_segments(sql, "datasource = ? AND chunk_start < ? AND chunk_end > ? AND used = 1",
                         {datasource, interval.end, interval.start});
}

void insert_segment(SqlConnection& sql, const SegmentRecord& segment, SqlValue file_id,
                    ChangeId change) {
  const SegmentId& id = segment.id;
  sql.run(
      "INSERT INTO ogham_segments (datasource, chunk_start, chunk_end, version, partition_number,"
      " core_partitions, file_id, used, due, cold, published_in, changed_in, sequence_id,"
      " slot_number, live_stage) VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?, 0, ?, ?, ?, ?, ?)",
      {id.datasource, id.interval.start, id.interval.end, id.version, id.partition,
       segment.core_partitions, file_id, segment.due && segment.is_pending() ? 1 : 0,
       segment.publication, change, segment.live.sequence, segment.live.slot,
       stored(segment.live.stage)});
}

void update_segments(SqlConnection& sql, std::span<const SegmentId> ids,
                     std::string_view assignments, ChangeId change) {
  const std::string update =
      fmt::format("UPDATE ogham_segments SET {}, changed_in = ? WHERE {} AND used = 1", assignments,
                  kIsSegment);
  for (const SegmentId& id : ids) {
    sql.run(update,
            {change, id.datasource, id.interval.start, id.interval.end, id.version, id.partition});
  }
}

void run_on_segment(SqlConnection& sql, std::string_view statement_start, const SegmentId& id,
                    const SqlConnection::RowHandler& on_row) {
  sql.run(fmt::format("{} WHERE {}", statement_start, kIsSegment),
          {id.datasource, id.interval.start, id.interval.end, id.version, id.partition}, on_row);
}

std::uint32_t unused_partition(SqlConnection& sql, const SegmentId& id) {
  const auto highest = query_integer(
      sql, fmt::format("SELECT MAX(partition_number) FROM ogham_segments WHERE {}", kInSet),
      {id.datasource, id.interval.start, id.interval.end, id.version});
  return static_cast<std::uint32_t>(highest.value_or(-1) + 1);
}

void release_appends(SqlConnection& sql, const SegmentId& id, ChangeId change) {
  const auto core_is_used = query_integer(
      sql, fmt::format("SELECT used FROM ogham_segments WHERE {} AND partition_number = 0", kInSet),
      {id.datasource, id.interval.start, id.interval.end, id.version});
  if (core_is_used != 0) return;
  update_set(sql, id, "core_partitions = 0", "used = 1 AND core_partitions > 0", change);
}

SqlValue file_id_of(SqlConnection& sql, const SegmentId& id) {
  SqlValue file_id;
  run_on_segment(sql, "SELECT file_id FROM ogham_segments", id,
                 [&](auto row) { file_id = row[0]; });
  return file_id;
}

void mark_task_published(SqlConnection& sql, std::string_view task, ChangeId publication,
                         std::string_view report_json) {
  sql.run(
      "UPDATE ogham_tasks SET state = 'published', published_at = ?, publication = ?,"
      " report_json = ? WHERE id = ?",
      {current_time(), publication, report_json, task});
}

void withdraw_publication(SqlConnection& sql, ChangeId publication, ChangeId change) {
  for (const SegmentRecord& first :
       select_segments(sql, "published_in = ? AND partition_number = 0 AND core_partitions > 0",
                       {publication})) {
    update_set(sql, first.id, "used = 0, due = 0", "sequence_id > 0", change);
  }
  sql.run("UPDATE ogham_segments SET used = 0, changed_in = ? WHERE published_in = ?",
          {change, publication});
  sql.run("DELETE FROM ogham_history WHERE change_id = ?", {publication});
}

}  // namespace ogham
