#include "backends/metadata/history_rows.h"

#include <map>
#include <string>
#include <utility>

#include <boost/json.hpp>

#include "backends/metadata/sql_row.h"
#include "base/error.h"
#include "base/intervals.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::string format_chunks(std::span<const Interval> chunks) {
  json::array list;
  for (const Interval chunk : chunks) list.push_back(json::array{chunk.start, chunk.end});
  return json::serialize(list);
}

std::vector<Interval> parse_chunks(std::string_view text) {
  std::vector<Interval> chunks;
  try {
    const json::value list = json::parse(text);
    for (const json::value& chunk : list.as_array()) {
      chunks.push_back({.start = chunk.at(0).as_int64(), .end = chunk.at(1).as_int64()});
    }
  } catch (const boost::system::system_error& error) {
    fail(ErrorKind::kCorrupt, "The metadata store holds a damaged history: {}.",
         error.code().message());
  }
  return chunks;
}

}  // namespace

void add_to_history(SqlConnection& sql, const HistoryEntry& entry,
                    std::span<const SegmentRecord> segments) {
  if (segments.empty()) return;
  std::vector<Interval> chunks;
  std::uint64_t rows = 0;
  for (const SegmentRecord& segment : segments) {
    chunks.push_back(segment.id.interval);
    rows += segment.rows;
  }
  sql.run(
      "INSERT INTO ogham_history (change_id, datasource, made_at, action_name, task_id, undoes,"
      " segment_count, row_count, chunks_json) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {entry.change, segments.front().id.datasource, current_time(), entry.action, entry.task,
       entry.undoes, std::ssize(segments), stored(rows),
       format_chunks(join_intervals(std::move(chunks)))});
}

std::vector<HistoryEntry> select_history(SqlConnection& sql, std::string_view datasource) {
  std::vector<HistoryEntry> history;
  sql.run(
      "SELECT change_id, made_at, action_name, task_id, undoes, segment_count, row_count,"
      " chunks_json FROM ogham_history WHERE datasource = ? ORDER BY change_id DESC",
      {datasource}, [&](auto values) {
        SqlRow row(values);
        history.push_back({.change = row.integer(),
                           .made_at = row.integer(),
                           .action = row.bytes(),
                           .task = row.bytes(),
                           .undoes = row.integer(),
                           .segments = row.integer<std::uint64_t>(),
                           .rows = row.integer<std::uint64_t>(),
                           .chunks = parse_chunks(row.bytes())});
      });
  std::map<ChangeId, ChangeId> undone_by;
  for (HistoryEntry& entry : history) {
    entry.undone_by = undone_by[entry.change];
    if (entry.undoes != 0 && entry.undone_by == 0) undone_by[entry.undoes] = entry.change;
  }
  return history;
}

}  // namespace ogham
