#include "roles/middle_manager/worker_routes.h"

#include <boost/json.hpp>

#include "roles/task_log.h"

namespace ogham {
namespace {

namespace json = boost::json;

void reply_with_member(HttpExchange& exchange, std::string_view name, const json::value& value) {
  json::object body;
  body[name] = value;
  exchange.reply(200, kJsonMedia, json::serialize(body));
}

}  // namespace

Routes middle_manager_routes(MiddleManager& worker) {
  const std::string root = "/druid/worker/v1/";
  Routes routes;
  routes.add("GET", root + "enabled", [&](HttpExchange& exchange, const std::string&) {
    reply_with_member(exchange, worker.address(), worker.is_enabled());
  });
  for (const bool enabled : {true, false}) {
    routes.add("POST", root + (enabled ? "enable" : "disable"),
               [&, enabled](HttpExchange& exchange, const std::string&) {
                 worker.answer(EnableWorker{enabled});
                 reply_with_member(exchange, worker.address(), enabled ? "enabled" : "disabled");
               });
  }
  routes.add("GET", root + "tasks", [&](HttpExchange& exchange, const std::string&) {
    const std::vector<std::string> ids = worker.running_tasks();
    exchange.reply(200, kJsonMedia, json::serialize(json::array(ids.begin(), ids.end())));
  });
  routes.add("GET", root + "task/*/log", [&](HttpExchange& exchange, const std::string& id) {
    const std::int64_t offset = parse_log_offset(exchange.query_parameter("offset"));
    const WorkerReply log = worker.answer(FetchLog{.task_id = id, .offset = offset});
    if (!log) {
      fail(ErrorKind::kNotFound, "Task {} has no log on {}. Ask the Overlord.", id,
           worker.address());
    }
    exchange.reply(200, kLogType, *log);
  });
  routes.add("POST", root + "task/*/shutdown", [&](HttpExchange& exchange, const std::string& id) {
    worker.shut_down(id);
    reply_with_member(exchange, "task", json::string(id));
  });
  return routes;
}

}  // namespace ogham
