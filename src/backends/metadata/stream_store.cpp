#include "backends/metadata/stream_store.h"

#include <algorithm>

#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_rows.h"
#include "base/hash.h"

namespace ogham {

StreamRecord StreamStore::add_stream(const Epoch& epoch, std::string_view id,
                                     std::string_view datasource, std::string_view owner) {
  SqlConnection& sql = *store_.sql_;
  StreamRecord stream;
  store_.write(epoch, [&] {
    if (select_streams(sql, "WHERE id = ?", {id}).empty()) {
      insert_stream(sql, id, datasource, owner);
    }
    stream = select_stream(sql, id);
  });
  return stream;
}

std::optional<StreamRecord> StreamStore::find_stream(std::string_view id) {
  std::vector<StreamRecord> found;
  store_.read([&] { found = select_streams(*store_.sql_, "WHERE id = ?", {id}); });
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

std::string StreamStore::owner_of(std::string_view id) {
  std::string owner;
  store_.read([&] { owner = select_stream_head(*store_.sql_, id).owner; });
  return owner;
}

std::vector<StreamRecord> StreamStore::streams() {
  std::vector<StreamRecord> all;
  store_.read([&] { all = select_streams(*store_.sql_, "", {}, /*with_states=*/false); });
  return all;
}

ChangeId StreamStore::rewrite_stream(const Epoch& epoch, std::string_view id,
                                     const std::function<void(StreamRecord&)>& edit) {
  SqlConnection& sql = *store_.sql_;
  ChangeId latest = 0;
  store_.write(epoch, [&] {
    const StreamRecord before = select_stream(sql, id);
    StreamRecord after = before;
    edit(after);
    update_stream(sql, after);
    if (after.datasource != before.datasource || after.owner != before.owner ||
        after.positions != before.positions) {
      abandon(select_unpublished(sql, id), before.datasource);
    }
    latest = store_.counter("change");
  });
  return latest;
}

void StreamStore::add_rejected_rows(const Epoch& epoch, std::string_view stream,
                                    std::span<const RejectedRow> rows) {
  SqlConnection& sql = *store_.sql_;
  store_.write(epoch, [&] {
    const std::string datasource = select_stream_head(sql, stream).datasource;
    std::int64_t serial =
        query_integer(sql, "SELECT MAX(serial_number) FROM ogham_rejected_rows WHERE stream_id = ?",
                      {stream})
            .value_or(0);
    for (const RejectedRow& row : rows.last(std::min(rows.size(), kRejectedRowsKept))) {
      const std::int64_t part_hash = stored(hash_bytes(row.part));
      sql.run(
          "DELETE FROM ogham_rejected_rows WHERE stream_id = ? AND part_hash = ?"
          " AND position_in_part = ? AND line_number = ?",
          {stream, part_hash, row.position, row.line});
      sql.run(
          "INSERT INTO ogham_rejected_rows (stream_id, part_hash, position_in_part, line_number,"
          " serial_number, datasource, part, seen_at, fate, cause, excerpt)"
          " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {stream, part_hash, row.position, row.line, ++serial, datasource, row.part, row.seen_at,
           stored(row.fate), row.cause, row.input});
    }
    // Serials have gaps where a row was replaced.
    const auto newest_surplus =
        query_integer(sql,
                      "SELECT serial_number FROM ogham_rejected_rows WHERE stream_id = ?"
                      " ORDER BY serial_number DESC LIMIT 1 OFFSET " +
                          std::to_string(kRejectedRowsKept),
                      {stream});
    if (!newest_surplus) return;
    sql.run("DELETE FROM ogham_rejected_rows WHERE stream_id = ? AND serial_number <= ?",
            {stream, *newest_surplus});
  });
}

std::vector<RejectedRow> StreamStore::rejected_rows() {
  std::vector<RejectedRow> rows;
  store_.read([&] {
    rows.clear();
    store_.sql_->run(
        "SELECT stream_id, datasource, part, position_in_part, line_number, seen_at, fate, cause,"
        " excerpt FROM ogham_rejected_rows ORDER BY stream_id, serial_number",
        {}, [&](auto columns) {
          SqlRow row(columns);
          rows.push_back({.stream = row.bytes(),
                          .datasource = row.bytes(),
                          .part = row.bytes(),
                          .position = row.integer(),
                          .line = row.integer(),
                          .seen_at = row.integer(),
                          .fate = row.integer<RejectedRow::Fate>(),
                          .cause = row.bytes(),
                          .input = row.bytes()});
        });
  });
  return rows;
}

ChangeId StreamStore::latest_change() {
  ChangeId latest = 0;
  store_.read([&] { latest = store_.counter("change"); });
  return latest;
}

}  // namespace ogham
