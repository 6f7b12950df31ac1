#include "backends/metadata/backup_store.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_rows.h"
#include "base/error.h"

namespace ogham {
namespace {

std::vector<SegmentRecord> select_visible(SqlConnection& sql) {
  std::vector<SegmentRecord> due = select_segments(sql, "used = 1 AND due = 1", {});
  std::erase_if(due, std::mem_fn(&SegmentRecord::is_pending));
  std::ranges::sort(due, {}, &SegmentRecord::id);
  const auto together = [](const SegmentRecord& a, const SegmentRecord& b) {
    return a.id.datasource == b.id.datasource;
  };
  std::vector<SegmentRecord> visible;
  for (const auto datasource : due | std::views::chunk_by(together)) {
    const Timeline timeline = timeline_of(datasource);
    std::set<std::uint32_t> seen;
    for (const Timeline::Span& span : timeline.lookup(kEternity)) seen.insert_range(span.entries);
    for (const std::uint32_t entry : seen) visible.push_back(datasource[entry]);
  }
  std::ranges::stable_sort(visible, {}, &SegmentRecord::publication);
  return visible;
}

}  // namespace

Backup BackupStore::read() {
  SqlConnection& sql = *store_.sql_;
  Backup backup;
  store_.read([&] {
    backup = {.made_at = current_time(),
              .segments = select_visible(sql),
              .streams = select_streams(sql, "", {})};
    sql.run("SELECT tier, name, version, spec_json FROM ogham_lookups", {}, [&](auto values) {
      SqlRow row(values);
      backup.lookups.push_back({.tier = row.bytes(),
                                .name = row.bytes(),
                                .version = row.bytes(),
                                .spec_json = row.bytes()});
    });
    // The others describe the installation itself, and its servers.
    sql.run(
        "SELECT kind, name, value_json FROM ogham_settings"
        " WHERE kind <> 'installation' AND NOT (kind = 'coordinator' AND name = 'servers')",
        {}, [&](auto values) {
          SqlRow row(values);
          auto& of_kind = backup.settings[row.bytes()];
          const std::string name = row.bytes();
          of_kind[name] = row.bytes();
        });
  });
  // A log stays on its disk. The next push begins another.
  for (StreamRecord& stream : backup.streams) {
    if (stream.owner.empty()) continue;
    stream.owner = kNoOwner;
    stream.positions.clear();
  }
  return backup;
}

std::optional<StoredFile> BackupStore::file_of(const SegmentId& id) {
  std::vector<SegmentRecord> found;
  store_.read([&] {
    found = select_segments(
        *store_.sql_, kIsSegment,
        {id.datasource, id.interval.start, id.interval.end, id.version, id.partition});
  });
  return found.empty() ? std::nullopt : found.front().file;
}

void BackupStore::check_empty() {
  store_.read([&] { expect_empty(); });
}

void BackupStore::restore(const Epoch& epoch, const Backup& backup) {
  SqlConnection& sql = *store_.sql_;
  store_.write(epoch, [&] {
    expect_empty();
    restore_segments(backup.segments);
    for (const StreamRecord& stream : backup.streams) {
      insert_stream(sql, stream.id, stream.datasource, stream.owner);
      update_stream(sql, stream);
    }
    const LookupRevision revision = store_.advance("lookup");
    for (const LookupRecord& lookup : backup.lookups) LookupStore(store_).replace(lookup, revision);
    for (const auto& [kind, of_kind] : backup.settings) {
      for (const auto& [name, json] : of_kind) store_.replace_setting(kind, name, json);
    }
  });
}

void BackupStore::expect_empty() {
  if (store_.counter("file") == 0 &&
      query_integer(*store_.sql_, "SELECT COUNT(*) FROM ogham_streams") == 0) {
    return;
  }
  fail(ErrorKind::kConflict,
       "This installation has data of its own, and a backup is restored only into an empty one. "
       "Choose another folder with --data-dir, or other backends with --config.");
}

// Each publication stays one of its own, because their order is that of a table's columns.
void BackupStore::restore_segments(const std::vector<SegmentRecord>& segments) {
  SqlConnection& sql = *store_.sql_;
  std::map<ChangeId, ChangeId> renumbered;
  for (SegmentRecord segment : segments) {
    ChangeId& change = renumbered[segment.publication];
    if (change == 0) change = store_.log_change("restore", segment.id.datasource);
    segment.publication = change;
    insert_segment(sql, segment, segment.file ? SqlValue(store_.insert_file(segment)) : SqlValue(),
                   change);
  }
  sql.run("UPDATE ogham_segments SET due = 1");
}

}  // namespace ogham
