#include "roles/overlord/task_routes.h"

#include <algorithm>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "backends/metadata/partitioning_json.h"
#include "backends/storage/local_files.h"
#include "base/error.h"
#include "base/time_text.h"
#include "ingest/sources/secrets.h"
#include "roles/overlord/supervisor/routes.h"
#include "roles/overlord/task_rights.h"
#include "roles/task_log.h"
#include "roles/task_status.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::value parse_stored(const std::string& text) {
  return json::parse(text, {},
                     {.numbers = json::number_precision::precise, .allow_invalid_utf8 = true});
}

/// Empty also if the worker is out of reach.
WorkerReply ask_worker(const OverlordSurroundings& around, const TaskRecord& task,
                       const WorkerRequest& request) {
  try {
    return around.transport.call_worker(task.worker, request);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnavailable && error.kind() != ErrorKind::kTimeout) throw;
    return std::nullopt;
  }
}

/// The Peon counts the rows, but only the task's record knows how it ended.
json::value report_of(const OverlordSurroundings& around, const TaskRecord& task) {
  WorkerReply text;
  if (task.state == TaskState::kRunning) text = ask_worker(around, task, FetchReport{task.id});
  if (!text) text = around.metadata.task_report(task.id);
  json::value report = parse_stored(text->empty() ? TaskProgress().report_json(task.id) : *text);

  json::object& payload = report.at_pointer("/ingestionStatsAndErrors/payload").as_object();
  if (task.ended()) payload["ingestionState"] = "COMPLETED";
  if (task.state == TaskState::kPublished) payload["ingestionState"] = "SEGMENT_AVAILABILITY_WAIT";
  const bool available = task.state == TaskState::kSucceeded && task.parent.empty();
  payload["segmentAvailabilityConfirmed"] = available;
  payload["segmentAvailabilityWaitTimeMs"] =
      available && task.published_at != 0 ? task.ended_at - task.published_at : 0;
  payload["errorMsg"] = json::value_from(status_of(task).error);
  return report;
}

std::optional<std::string> stored_log(const OverlordSurroundings& around, const TaskRecord& task,
                                      std::int64_t offset) {
  const ScratchFolder scratch(around.scratch_folder);
  const std::string path = scratch.path() + "/log";
  try {
    around.storage.fetch(
        fmt::format("{}/{}", kTaskLogsFolder, task_log_name(task.id, task.worker_run)), path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
  return read_log(path, offset);
}

// A log moves from its worker to deep storage at about the time that its task ends.
std::string log_of(const OverlordSurroundings& around, const TaskRecord& task,
                   std::int64_t offset) {
  if (task.worker.empty()) {
    fail(ErrorKind::kNotFound, "Task {} has no log, because it has not started.", task.id);
  }
  std::optional<std::string> log;
  if (task.ended()) log = stored_log(around, task, offset);
  if (!log) log = ask_worker(around, task, FetchLog{.task_id = task.id, .offset = offset});
  if (!log) log = stored_log(around, task, offset);
  if (log) return std::move(*log);
  fail(ErrorKind::kNotFound, "The log of task {} is not in deep storage, nor to be had from {}.",
       task.id, task.worker);
}

json::array segments_of(MetadataStore& metadata, const TaskRecord& task) {
  json::array listed;
  if (task.state == TaskState::kFailed) return listed;
  for (const SegmentRecord& segment : metadata.published_segments(task.publication)) {
    listed.push_back({{"identifier", segment.id.to_string()},
                      {"dataSource", segment.id.datasource},
                      {"interval", format_interval(segment.id.interval)},
                      {"version", format_iso_time(segment.id.version)},
                      {"shardSpec", parse_stored(shard_spec_json(segment))},
                      {"size", segment.size_bytes()},
                      {"totalRows", segment.rows}});
  }
  return listed;
}

json::array list_locks(Overlord& overlord) {
  json::array listed;
  for (const ActiveTask& task : overlord.active_tasks()) {
    if (!task.has_own_lock()) continue;
    json::array intervals;
    for (const Interval interval : task.lock.intervals) {
      intervals.emplace_back(format_interval(interval));
    }
    listed.push_back({{"task", task.record.id},
                      {"dataSource", task.lock.datasource},
                      {"type", task.lock.mode == Lock::Mode::kAppend ? "APPEND" : "REPLACE"},
                      {"intervals", std::move(intervals)},
                      {"priority", task.lock.priority},
                      {"held", task.record.state != TaskState::kWaiting}});
  }
  return listed;
}

void shut_down_all(Overlord& overlord, const std::string& datasource) {
  std::vector<ActiveTask> tasks = overlord.active_tasks();
  std::erase_if(tasks, [&](const ActiveTask& task) {
    return task.record.datasource != datasource || !task.record.parent.empty();
  });
  if (tasks.empty()) fail(ErrorKind::kNotFound, "Datasource {} has no active tasks.", datasource);
  // Those that wait go first, or they would start in the place of the others.
  std::ranges::stable_sort(tasks, {}, [](const ActiveTask& task) { return task.record.state; });
  for (const ActiveTask& task : tasks) overlord.shut_down(task.record.id);
}

void add_control_routes(Routes& routes, Overlord& overlord, MetadataStore& metadata) {
  const std::string root = "/druid/indexer/v1/";
  routes.add("POST", root + "task", [&](HttpExchange& exchange, const std::string&) {
    const std::string spec = exchange.read_body();
    check_may_submit(*exchange.caller(), spec, metadata);
    reply_json(exchange, json::object{{"task", submit_task(exchange, overlord, spec)}});
  });
  routes.add("POST", root + "task/*/shutdown", [&](HttpExchange& exchange, const std::string& id) {
    exchange.caller()->check_write(readable_task(*exchange.caller(), metadata, id).datasource);
    overlord.shut_down(id);
    reply_json(exchange, json::object{{"task", id}});
  });
  routes.add("POST", root + "datasources/*/shutdownAllTasks",
             [&](HttpExchange& exchange, const std::string& datasource) {
               shut_down_all(overlord, datasource);
               reply_json(exchange, json::object{{"dataSource", datasource}});
             });
  routes.add("GET", "/ogham/v1/locks", [&](HttpExchange& exchange, const std::string&) {
    reply_json(exchange, list_locks(overlord));
  });
}

void add_detail_routes(Routes& routes, const OverlordSurroundings& around) {
  const std::string task = "/druid/indexer/v1/task/*";
  routes.add("GET", task, [around](HttpExchange& exchange, const std::string& id) {
    readable_task(*exchange.caller(), around.metadata, id);
    exchange.reply(200, kJsonMedia,
                   fmt::format(R"({{"task":{},"payload":{}}})", json::serialize(json::string(id)),
                               redact_task(around.metadata.task_spec(id))));
  });
  routes.add("GET", task + "/reports", [around](HttpExchange& exchange, const std::string& id) {
    reply_json(exchange, report_of(around, readable_task(*exchange.caller(), around.metadata, id)));
  });
  routes.add("GET", task + "/log", [around](HttpExchange& exchange, const std::string& id) {
    const std::int64_t offset = parse_log_offset(exchange.query_parameter("offset"));
    exchange.reply(200, kLogType,
                   log_of(around, readable_task(*exchange.caller(), around.metadata, id), offset));
  });
  routes.add("GET", task + "/segments", [around](HttpExchange& exchange, const std::string& id) {
    reply_json(exchange, segments_of(around.metadata,
                                     readable_task(*exchange.caller(), around.metadata, id)));
  });
}

}  // namespace

void reply_json(HttpExchange& exchange, const json::value& body) {
  exchange.reply(200, kJsonMedia, json::serialize(body));
}

std::string submit_task(HttpExchange& exchange, Overlord& overlord, std::string_view spec_json) {
  std::string id = overlord.submit(spec_json);
  exchange.set_subject("task " + id);
  return id;
}

Routes overlord_routes(Overlord& overlord, const OverlordSurroundings& around) {
  Routes routes;
  add_control_routes(routes, overlord, around.metadata);
  add_detail_routes(routes, around);
  add_list_routes(routes, around.metadata);
  add_sql_task_route(routes, overlord, around.metadata);
  add_sampler_route(routes, around);
  add_infer_route(routes, around);
  add_lifecycle_routes(routes, overlord, around);
  add_compaction_routes(routes, overlord.compactor());
  add_worker_routes(routes, overlord, around);
  add_supervisor_routes(routes, overlord.supervisors(), around.metadata);
  routes.add("POST", "/ogham/v1/uploads", [around](HttpExchange& exchange, const std::string&) {
    const std::string id = around.uploads.add(std::bind_front(&HttpExchange::read_some, &exchange));
    reply_json(exchange, json::object{{"upload", id}});
  });
  return routes;
}

}  // namespace ogham
