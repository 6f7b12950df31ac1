#include "backends/metadata/columns_json.h"
#include "backends/metadata/metadata_store.h"
#include "backends/metadata/partitioning_json.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"

namespace ogham {

SegmentChanges MetadataStore::segments_changed_since(ChangeId known) {
  SegmentChanges changes;
  read([&] {
    changes.latest = counter("change");
    if (known != 0 && known < counter("forgotten")) {
      fail(ErrorKind::kUnavailable,
           "This process has been out of touch with the metadata store for longer than "
           "overlord.record_lifetime, and cannot catch up. Restart it.");
    }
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
  std::uint32_t next = 0;
  read([&] { next = unused_partition(*sql_, id); });
  return next;
}

ChangeId MetadataStore::make_due(const Epoch& epoch, ChangeId publication) {
  ChangeId change = 0;
  write(epoch, [&] {
    std::string datasource;
    sql_->run("SELECT datasource FROM ogham_changes WHERE id = ?", {publication},
              [&](auto row) { datasource = SqlRow(row).bytes(); });
    change = log_change("due", datasource);
    sql_->run(
        "UPDATE ogham_segments SET due = 1, live_stage = 0, changed_in = ?"
        " WHERE published_in = ? AND used = 1",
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
      if (id.partition == 0) release_appends(*sql_, id, change);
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

std::int64_t MetadataStore::insert_file(const SegmentRecord& segment) {
  const StoredFile& file = segment.file.value();
  const std::int64_t id = advance("file");
  const std::string partitioning =
      segment.partitioning ? format_partitioning(*segment.partitioning) : "";
  sql_->run(
      "INSERT INTO ogham_files (id, storage_key, size_bytes, content_hash, row_count,"
      " columns_json, metric_count, partitioning_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      {id, file.key, stored(file.size_bytes), stored(file.hash), stored(segment.rows),
       format_columns(*segment.fields), segment.metrics,
       segment.partitioning ? SqlValue(partitioning) : SqlValue()});
  return id;
}

}  // namespace ogham
