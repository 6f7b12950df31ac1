#include <map>

#include <fmt/format.h>

#include "backends/metadata/columns_json.h"
#include "backends/metadata/metadata_store.h"
#include "backends/metadata/partitioning_json.h"
#include "backends/metadata/sql_row.h"

namespace ogham {
namespace {

constexpr std::string_view kSelectSegments =
    "SELECT datasource, chunk_start, chunk_end, version, partition_number, core_partitions, used,"
    " due, cold, published_in, storage_key, size_bytes, content_hash, row_count, columns_json,"
    " metric_count, partitioning_json"
    " FROM ogham_segments LEFT JOIN ogham_files ON ogham_files.id = file_id WHERE ";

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

  std::string key = row.bytes();
  if (key.empty()) return segment;
  segment.file = {.key = std::move(key),
                  .size_bytes = row.integer<std::uint64_t>(),
                  .hash = row.integer<std::uint64_t>()};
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

std::vector<SegmentRecord> select_segments(SqlConnection& sql, std::string_view condition,
                                           std::initializer_list<SqlValue> values) {
  std::vector<SegmentRecord> segments;
  ColumnLists column_lists;
  sql.run(std::string(kSelectSegments).append(condition), values,
          [&](auto row) { segments.push_back(read_segment(SqlRow(row), column_lists)); });
  return segments;
}

void update_segments(SqlConnection& sql, std::span<const SegmentId> ids,
                     std::string_view assignments, ChangeId change) {
  const std::string update =
      fmt::format("UPDATE ogham_segments SET {}, changed_in = ? WHERE {} AND partition_number = ?",
                  assignments, kInSet);
  for (const SegmentId& id : ids) {
    sql.run(update,
            {change, id.datasource, id.interval.start, id.interval.end, id.version, id.partition});
  }
}

}  // namespace

SegmentChanges MetadataStore::segments_changed_since(ChangeId known) {
  SegmentChanges changes;
  read([&] {
    changes.latest = counter("change");
    changes.segments = known == 0 ? select_segments(*sql_, "used = 1", {})
                                  : select_segments(*sql_, "changed_in > ?", {known});
  });
  return changes;
}

std::vector<SegmentRecord> MetadataStore::used_segments(std::string_view datasource) {
  std::vector<SegmentRecord> segments;
  read([&] { segments = select_segments(*sql_, "datasource = ? AND used = 1", {datasource}); });
  return segments;
}

std::vector<SegmentRecord> MetadataStore::published_segments(ChangeId publication) {
  std::vector<SegmentRecord> segments;
  read([&] {
    segments = select_segments(*sql_, "published_in = ? ORDER BY chunk_start, partition_number",
                               {publication});
  });
  return segments;
}

std::uint32_t MetadataStore::next_partition(const SegmentId& id) {
  std::optional<std::int64_t> highest;
  read([&] {
    highest = query_integer(*sql_,
                            "SELECT MAX(partition_number) FROM ogham_segments WHERE datasource = ?"
                            " AND chunk_start = ? AND chunk_end = ? AND version = ?",
                            {id.datasource, id.interval.start, id.interval.end, id.version});
  });
  return static_cast<std::uint32_t>(highest.value_or(-1) + 1);
}

ChangeId MetadataStore::make_due(const Epoch& epoch, ChangeId publication) {
  ChangeId change = 0;
  write(epoch, [&] {
    std::string datasource;
    sql_->run("SELECT datasource FROM ogham_changes WHERE id = ?", {publication},
              [&](auto row) { datasource = SqlRow(row).bytes(); });
    change = log_change("due", datasource);
    sql_->run(
        "UPDATE ogham_segments SET due = 1, changed_in = ? WHERE published_in = ? AND used = 1",
        {change, publication});
  });
  return change;
}

std::optional<ChangeId> MetadataStore::due_since(ChangeId publication) {
  std::optional<ChangeId> change;
  read([&] {
    sql_->run("SELECT MAX(used - due), MAX(changed_in) FROM ogham_segments WHERE published_in = ?",
              {publication}, [&](auto values) {
                SqlRow row(values);
                if (row.integer() == 0) change = row.integer();
              });
  });
  return change;
}

ChangeId MetadataStore::retire(const Epoch& epoch, std::span<const SegmentId> ids) {
  ChangeId change = 0;
  write(epoch, [&] {
    change = log_change("retire", ids.front().datasource);
    update_segments(*sql_, ids, "used = 0, due = 0", change);
    for (const SegmentId& id : ids) {
      if (id.partition == 0) release_appends(id, change);
    }
  });
  return change;
}

ChangeId MetadataStore::set_cold(const Epoch& epoch, std::span<const SegmentId> ids, bool cold) {
  ChangeId change = 0;
  write(epoch, [&] {
    change = log_change(cold ? "cool" : "warm", ids.front().datasource);
    update_segments(*sql_, ids, cold ? "cold = 1" : "cold = 0", change);
  });
  return change;
}

void MetadataStore::release_appends(const SegmentId& id, ChangeId change) {
  const auto core_is_used = query_integer(
      *sql_,
      fmt::format("SELECT used FROM ogham_segments WHERE {} AND partition_number = 0", kInSet),
      {id.datasource, id.interval.start, id.interval.end, id.version});
  if (core_is_used != 0) return;
  sql_->run(fmt::format("UPDATE ogham_segments SET core_partitions = 0, changed_in = ? WHERE {}"
                        " AND used = 1 AND core_partitions > 0",
                        kInSet),
            {change, id.datasource, id.interval.start, id.interval.end, id.version});
}

void MetadataStore::insert_segment(const SegmentRecord& segment, ChangeId publication) {
  SqlValue file_id;
  if (const auto& file = segment.file) {
    file_id = advance("file");
    const std::string partitioning =
        segment.partitioning ? format_partitioning(*segment.partitioning) : "";
    sql_->run(
        "INSERT INTO ogham_files (id, storage_key, size_bytes, content_hash, row_count,"
        " columns_json, metric_count, partitioning_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        {file_id, file->key, static_cast<std::int64_t>(file->size_bytes),
         static_cast<std::int64_t>(file->hash), static_cast<std::int64_t>(segment.rows),
         format_columns(*segment.fields), segment.metrics,
         segment.partitioning ? SqlValue(partitioning) : SqlValue()});
  }
  const SegmentId& id = segment.id;
  sql_->run(
      "INSERT INTO ogham_segments (datasource, chunk_start, chunk_end, version, partition_number,"
      " core_partitions, file_id, used, due, cold, published_in, changed_in)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, 1, 0, 0, ?, ?)",
      {id.datasource, id.interval.start, id.interval.end, id.version, id.partition,
       segment.core_partitions, file_id, publication, publication});
}

}  // namespace ogham
