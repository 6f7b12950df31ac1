#include "roles/overlord/task_routes.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "base/time_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::array<std::string_view, 4> kListedStates = {"running", "complete", "waiting",
                                                           "pending"};

void reply_json(HttpExchange& exchange, const json::value& body) {
  exchange.reply(200, kJsonType, json::serialize(body));
}

json::value error_of(const TaskRecord& task) {
  return task.state == TaskState::kFailed ? json::value(task.error) : json::value();
}

/// One of kListedStates.
std::string_view listed_state(Overlord& overlord, const TaskRecord& task) {
  if (task.ended()) return "complete";
  if (task.state != TaskState::kWaiting) return "running";
  return overlord.lacks_lock(task.id) ? "waiting" : "pending";
}

json::object describe(const TaskRecord& task, std::string_view state) {
  // Clients take any other status for a failure, so a task in the queue is RUNNING too.
  const std::string_view status =
      !task.ended() ? "RUNNING" : (task.state == TaskState::kSucceeded ? "SUCCESS" : "FAILED");
  const Millis duration = task.started_at == 0 ? 0 : task.ended_at - task.started_at;
  return {{"id", task.id},
          {"groupId", task.id},
          {"type", task.type},
          {"createdTime", format_iso_time(task.created_at)},
          {"queueInsertionTime", format_iso_time(task.created_at)},
          {"statusCode", status},
          {"status", status},
          {"runnerStatusCode", task.ended() ? "NONE" : ascii_upper(state)},
          {"duration", task.ended() ? duration : -1},
          {"location", {{"host", nullptr}, {"port", -1}, {"tlsPort", -1}}},
          {"dataSource", task.datasource},
          {"errorMsg", error_of(task)}};
}

/// The Peon counts the rows, but only the task's record knows how it ended.
json::value complete_report(const std::string& report_json, const TaskRecord& task) {
  json::value report = json::parse(report_json, {}, {.allow_invalid_utf8 = true});
  json::object& payload = report.at_pointer("/ingestionStatsAndErrors/payload").as_object();
  if (task.ended()) payload["ingestionState"] = "COMPLETED";
  if (task.state == TaskState::kPublished) payload["ingestionState"] = "SEGMENT_AVAILABILITY_WAIT";
  const bool succeeded = task.state == TaskState::kSucceeded;
  payload["segmentAvailabilityConfirmed"] = succeeded;
  payload["segmentAvailabilityWaitTimeMs"] = succeeded ? task.ended_at - task.published_at : 0;
  payload["errorMsg"] = error_of(task);
  return report;
}

struct TaskFilter {
  std::optional<std::string> state;
  std::optional<std::string> datasource;
  std::optional<std::string> type;
  Interval created = kEternity;
  std::int64_t complete_max = std::numeric_limits<std::int64_t>::max();
};

TaskFilter parse_filter(const HttpExchange& exchange, const std::optional<std::string>& state) {
  TaskFilter filter = {.datasource = exchange.query_parameter("datasource"),
                       .type = exchange.query_parameter("type")};
  if (state) filter.state = ascii_lower(*state);
  if (state && !std::ranges::contains(kListedStates, *filter.state)) {
    fail(ErrorKind::kInvalidInput, "state must be running, complete, waiting or pending.");
  }
  if (std::optional<std::string> interval = exchange.query_parameter("createdTimeInterval")) {
    std::ranges::replace(*interval, '_', '/');
    filter.created = parse_interval(*interval);
  }
  if (const std::optional<std::string> max = exchange.query_parameter("max")) {
    filter.complete_max = parse_long(*max).value_or(-1);
    if (filter.complete_max < 0) fail(ErrorKind::kInvalidInput, "max must be a count of tasks.");
  }
  return filter;
}

/// The newest first.
json::array list_tasks(Overlord& overlord, MetadataStore& metadata, TaskFilter filter) {
  json::array listed;
  for (const TaskRecord& task : metadata.all_tasks() | std::views::reverse) {
    if (filter.datasource.value_or(task.datasource) != task.datasource ||
        filter.type.value_or(task.type) != task.type || !filter.created.contains(task.created_at)) {
      continue;
    }
    const std::string_view state = listed_state(overlord, task);
    if (filter.state && *filter.state != state) continue;
    if (task.ended() && filter.complete_max-- <= 0) continue;
    listed.emplace_back(describe(task, state));
  }
  return listed;
}

void add_list_routes(Routes& routes, Overlord& overlord, MetadataStore& metadata) {
  routes.add("GET", "/druid/indexer/v1/tasks", [&](HttpExchange& exchange, const std::string&) {
    const TaskFilter filter = parse_filter(exchange, exchange.query_parameter("state"));
    reply_json(exchange, list_tasks(overlord, metadata, filter));
  });
  for (const std::string_view state : kListedStates) {
    routes.add("GET", fmt::format("/druid/indexer/v1/{}Tasks", state),
               [&, state](HttpExchange& exchange, const std::string&) {
                 const TaskFilter filter = parse_filter(exchange, std::string(state));
                 reply_json(exchange, list_tasks(overlord, metadata, filter));
               });
  }
}

void add_task_routes(Routes& routes, Overlord& overlord, MetadataStore& metadata) {
  const std::string task = "/druid/indexer/v1/task";
  routes.add("POST", task, [&](HttpExchange& exchange, const std::string&) {
    reply_json(exchange, json::object{{"task", overlord.submit(exchange.read_body())}});
  });
  routes.add("GET", task + "/*", [&](HttpExchange& exchange, const std::string& id) {
    exchange.reply(200, kJsonType,
                   fmt::format(R"({{"task":{},"payload":{}}})", json::serialize(json::string(id)),
                               metadata.task_spec(id)));
  });
  routes.add("GET", task + "/*/status", [&](HttpExchange& exchange, const std::string& id) {
    const TaskRecord record = metadata.task(id);
    reply_json(exchange,
               {{"task", id}, {"status", describe(record, listed_state(overlord, record))}});
  });
  routes.add("GET", task + "/*/reports", [&](HttpExchange& exchange, const std::string& id) {
    const TaskRecord record = metadata.task(id);
    reply_json(exchange, complete_report(overlord.report(record), record));
  });
  routes.add("POST", task + "/*/shutdown", [&](HttpExchange& exchange, const std::string& id) {
    overlord.shut_down(id);
    reply_json(exchange, json::object{{"task", id}});
  });
}

}  // namespace

Routes overlord_routes(Overlord& overlord, MetadataStore& metadata, Uploads& uploads) {
  Routes routes;
  add_task_routes(routes, overlord, metadata);
  add_list_routes(routes, overlord, metadata);
  routes.add("POST", "/ogham/v1/uploads", [&](HttpExchange& exchange, const std::string&) {
    const std::string id = uploads.add(std::bind_front(&HttpExchange::read_some, &exchange));
    reply_json(exchange, json::object{{"upload", id}});
  });
  return routes;
}

}  // namespace ogham
