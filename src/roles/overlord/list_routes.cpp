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
#include "formats/json_field.h"
#include "roles/overlord/task_rights.h"
#include "roles/overlord/task_routes.h"
#include "roles/task_status.h"

// The routes that give tasks' statuses, from the metadata store alone.

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::array<std::string_view, 4> kListedStates = {"running", "complete", "waiting",
                                                           "pending"};

/// The part of a status that /taskStatus gives.
json::object outline(const std::string& id, const TaskStatus& status) {
  return {{"id", id},
          {"status", status.status},
          {"duration", status.duration.value_or(-1)},
          {"errorMsg", json::value_from(status.error)},
          {"location",
           {{"host", json::value_from(status.host)}, {"port", status.port}, {"tlsPort", -1}}}};
}

json::object describe(const TaskRecord& task) {
  const TaskStatus status = status_of(task);
  json::object described = outline(task.id, status);
  described.insert({{"groupId", status.group_id},
                    {"type", task.type},
                    {"dataSource", task.datasource},
                    {"createdTime", status.created_time},
                    {"queueInsertionTime", status.created_time},
                    {"statusCode", status.status},
                    {"runnerStatusCode", status.runner_status}});
  return described;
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
  if (const auto interval = exchange.query_parameter("createdTimeInterval")) {
    filter.created = parse_url_interval(*interval);
  }
  if (const std::optional<std::string> max = exchange.query_parameter("max")) {
    filter.complete_max = parse_long(*max).value_or(-1);
    if (filter.complete_max < 0) fail(ErrorKind::kInvalidInput, "max must be a count of tasks.");
  }
  return filter;
}

/// The newest first.
void list_tasks(HttpExchange& exchange, MetadataStore& metadata,
                const std::optional<std::string>& wanted_state) {
  TaskFilter filter = parse_filter(exchange, wanted_state);
  const bool only_active = filter.state.value_or("complete") != "complete";
  const std::vector<TaskRecord> tasks =
      only_active ? metadata.active_tasks() : metadata.all_tasks();
  json::array listed;
  for (const TaskRecord& task : tasks | std::views::reverse) {
    if (!exchange.caller()->may_read(task.datasource)) continue;
    const std::string state =
        task.ended() ? "complete" : ascii_lower(status_of(task).runner_status);
    if (filter.datasource.value_or(task.datasource) != task.datasource ||
        filter.type.value_or(task.type) != task.type || !filter.created.contains(task.created_at) ||
        filter.state.value_or(state) != state) {
      continue;
    }
    if (task.ended() && filter.complete_max-- <= 0) continue;
    listed.emplace_back(describe(task));
  }
  exchange.reply(200, kJsonMedia, json::serialize(listed));
}

/// An id that is unknown, or not the caller's to see, is left out.
void outline_tasks(HttpExchange& exchange, MetadataStore& metadata) {
  boost::system::error_code malformed;
  const json::value ids = json::parse(exchange.read_body(), malformed);
  if (!ids.is_array()) fail(ErrorKind::kInvalidInput, "The body must be a JSON array of task ids.");
  json::object statuses;
  for (const std::string& id : JsonField(&ids, "ids").texts()) {
    try {
      const TaskRecord task = metadata.task(id);
      if (exchange.caller()->may_read(task.datasource)) statuses[id] = outline(id, status_of(task));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
    }
  }
  exchange.reply(200, kJsonMedia, json::serialize(statuses));
}

}  // namespace

void add_list_routes(Routes& routes, MetadataStore& metadata) {
  const std::string root = "/druid/indexer/v1/";
  routes.add("GET", root + "tasks", [&](HttpExchange& exchange, const std::string&) {
    list_tasks(exchange, metadata, exchange.query_parameter("state"));
  });
  for (const std::string_view state : kListedStates) {
    routes.add("GET", fmt::format("{}{}Tasks", root, state),
               [&, state](HttpExchange& exchange, const std::string&) {
                 list_tasks(exchange, metadata, std::string(state));
               });
  }
  routes.add("GET", root + "task/*/status", [&](HttpExchange& exchange, const std::string& id) {
    const TaskRecord task = readable_task(*exchange.caller(), metadata, id);
    const json::object body = {{"task", id}, {"status", describe(task)}};
    exchange.reply(200, kJsonMedia, json::serialize(body));
  });
  routes.add("POST", root + "taskStatus", [&](HttpExchange& exchange, const std::string&) {
    outline_tasks(exchange, metadata);
  });
}

}  // namespace ogham
