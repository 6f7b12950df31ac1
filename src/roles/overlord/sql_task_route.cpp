#include <string>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/error.h"
#include "formats/json_field.h"
#include "ingest/query/query_task.h"
#include "roles/overlord/task_rights.h"
#include "roles/overlord/task_routes.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::value task_for(HttpExchange& exchange) {
  const std::string body = exchange.read_body();
  const bool is_text = exchange.header("Content-Type").starts_with("text/plain");
  const json::value request =
      is_text ? json::object{{"query", body}} : parse_json(body, "The body");
  const JsonField fields(&request, "");
  if (!fields["query"].is_text()) fields["query"].reject("the text of a SQL statement");
  json::object task = {{"type", kSqlTaskType}};
  for (const std::string_view key : {"query", "context", "parameters"}) {
    if (const json::value* value = request.as_object().if_contains(key)) task[key] = *value;
  }
  if (const JsonField id = fields["context"]["sqlQueryId"]; !id.is_null()) {
    task["id"] = "query-" + id.scalar_text();
  }
  return task;
}

}  // namespace

void add_sql_task_route(Routes& routes, Overlord& overlord, MetadataStore& metadata) {
  routes.add("POST", "/druid/v2/sql/task", [&](HttpExchange& exchange, const std::string&) {
    const json::value task = task_for(exchange);
    check_statement(*exchange.caller(), task, metadata);
    const json::object reply = {{"taskId", submit_task(exchange, overlord, json::serialize(task))},
                                {"state", "RUNNING"}};
    exchange.reply(202, kJsonMedia, json::serialize(reply));
  });
}

}  // namespace ogham
