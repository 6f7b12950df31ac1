#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "backends/metadata/backup_store.h"
#include "backends/metadata/history_store.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/time_text.h"
#include "ingest/lifecycle_tasks.h"
#include "roles/overlord/task_routes.h"

// Marking and killing segments, history and undo, and backup.

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

SegmentChoice choice_in_body(HttpExchange& exchange, const std::string& datasource) {
  const json::value body = parse_json(exchange.read_body(), "The body");
  const JsonField given(&body, "");
  if (given["segmentIds"].is_null()) return parse_segment_choice(datasource, given);
  if (!given["interval"].is_null() || !given["versions"].is_null()) {
    given["segmentIds"].invalid("cannot be given with an interval or with versions");
  }
  return {.datasource = datasource,
          .ids = std::set<std::string>(std::from_range, given["segmentIds"].texts())};
}

void add_marking_routes(Routes& routes, Overlord& overlord, const std::string& datasource_path,
                        bool used) {
  const std::string method = used ? "POST" : "DELETE";
  routes.add(method, datasource_path, [&overlord, used](HttpExchange& exchange, const auto& name) {
    if (exchange.query_parameter("kill") || exchange.query_parameter("interval")) {
      fail(ErrorKind::kUnsupported,
           "The parameters kill and interval are not supported here. Submit a kill task, or use "
           "markUnused.");
    }
    reply_json(exchange,
               json::object{{"numChangedSegments", overlord.mark({.datasource = name}, used)}});
  });
  routes.add("POST", datasource_path + (used ? "/markUsed" : "/markUnused"),
             [&overlord, used](HttpExchange& exchange, const std::string& name) {
               const std::size_t changed = overlord.mark(choice_in_body(exchange, name), used);
               reply_json(exchange, json::object{{"numChangedSegments", changed}});
             });
  routes.add(method, datasource_path + "/segments/*",
             [&overlord, used](HttpExchange& exchange, const std::string& name) {
               const std::size_t changed = overlord.mark(
                   {.datasource = name, .ids = std::set{exchange.path().back()}}, used);
               reply_json(exchange, json::object{{"segmentStateChanged", changed > 0},
                                                 {"numChangedSegments", changed}});
             });
}

json::value change_or_null(ChangeId change) {
  return change == 0 ? json::value() : json::value(change);
}

json::object entry_json(const HistoryEntry& entry) {
  json::array intervals;
  for (const Interval chunk : entry.chunks) intervals.emplace_back(format_interval(chunk));
  return {{"change", entry.change},
          {"time", format_iso_time(entry.made_at)},
          {"action", entry.action},
          {"task", entry.task.empty() ? json::value() : json::value(entry.task)},
          {"undoes", change_or_null(entry.undoes)},
          {"undoneBy", change_or_null(entry.undone_by)},
          {"segments", entry.segments},
          {"rows", entry.rows},
          {"intervals", std::move(intervals)}};
}

std::int64_t number_in_query(const HttpExchange& exchange, std::string_view name,
                             std::string_view fallback = "") {
  const std::optional<std::int64_t> number =
      parse_long(exchange.query_parameter(name).value_or(std::string(fallback)));
  if (!number) fail(ErrorKind::kInvalidInput, "The parameter {} must be a whole number.", name);
  return *number;
}

void add_history_routes(Routes& routes, Overlord& overlord, MetadataStore& metadata) {
  const std::string root = "/ogham/v1/datasources/*";
  routes.add("GET", root + "/history", [&](HttpExchange& exchange, const std::string& name) {
    json::array list;
    for (const HistoryEntry& entry : HistoryStore(metadata).history(name)) {
      list.push_back(entry_json(entry));
    }
    if (list.empty() && metadata.used_segments(name).empty()) {
      fail(ErrorKind::kNotFound, "There is no datasource {}.", name);
    }
    reply_json(exchange, list);
  });
  const auto target = [&metadata](const HttpExchange& exchange, const std::string& name) {
    return HistoryStore(metadata).check_undo(name, number_in_query(exchange, "change", "0"));
  };
  routes.add("GET", root + "/undo", [target](HttpExchange& exchange, const std::string& name) {
    reply_json(exchange, entry_json(target(exchange, name)));
  });
  routes.add("POST", root + "/undo", [&overlord, target](HttpExchange& exchange, const auto& name) {
    const ChangeId change = target(exchange, name).change;
    const json::object task = {{"type", kUndoTaskType}, {"dataSource", name}, {"change", change}};
    reply_json(exchange,
               json::object{{"task", submit_task(exchange, overlord, json::serialize(task))},
                            {"change", change}});
  });
}

void send_segment_file(HttpExchange& exchange, const OverlordSurroundings& around) {
  const SegmentId id = {
      .datasource = exchange.query_parameter("dataSource").value_or(""),
      .interval = {.start = number_in_query(exchange, "start"),
                   .end = number_in_query(exchange, "end")},
      .version = number_in_query(exchange, "version"),
      .partition = static_cast<std::uint32_t>(number_in_query(exchange, "partition"))};
  const std::optional<StoredFile> stored = BackupStore(around.metadata).file_of(id);
  if (!stored) {
    fail(ErrorKind::kNotFound,
         "That segment of {} has no file. If it has just been killed, take the backup again.",
         id.datasource);
  }
  const ScratchFolder scratch(around.scratch_folder);
  const std::string path = scratch.path() + "/segment";
  around.storage.fetch(stored->key, path);
  constexpr std::string_view kMedia = "application/octet-stream";
  File file = File::open_for_reading(path);
  std::vector<char> piece(kPieceBytes);
  while (const std::size_t count = file.read(piece.data(), piece.size())) {
    exchange.send_piece(kMedia, {piece.data(), count});
  }
  exchange.reply(200, kMedia, "");
}

}  // namespace

void add_lifecycle_routes(Routes& routes, Overlord& overlord, const OverlordSurroundings& around) {
  for (const char* role : {"indexer", "coordinator"}) {
    for (const bool used : {false, true}) {
      add_marking_routes(routes, overlord, fmt::format("/druid/{}/v1/datasources/*", role), used);
    }
  }
  routes.add("DELETE", "/druid/coordinator/v1/datasources/*/intervals/*",
             [&](HttpExchange& exchange, const std::string& name) {
               std::string interval = exchange.path().back();
               std::ranges::replace(interval, '_', '/');
               const json::object task = {
                   {"type", kKillTaskType}, {"dataSource", name}, {"interval", interval}};
               reply_json(
                   exchange,
                   json::object{{"task", submit_task(exchange, overlord, json::serialize(task))}});
             });
  add_history_routes(routes, overlord, around.metadata);
  routes.add("GET", "/ogham/v1/backup", [around](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, "application/x-ndjson", format_backup(BackupStore(around.metadata).read()));
  });
  routes.add("GET", "/ogham/v1/backup/file", [around](HttpExchange& exchange, const std::string&) {
    send_segment_file(exchange, around);
  });
}

}  // namespace ogham
