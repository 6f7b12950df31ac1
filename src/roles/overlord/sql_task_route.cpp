#include <string>
#include <utility>
#include <vector>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/error.h"
#include "formats/json_field.h"
#include "ingest/query/query_task.h"
#include "ingest/query/stored_data.h"
#include "roles/overlord/task_routes.h"
#include "roles/stored_lookups.h"

namespace ogham {
namespace {

namespace json = boost::json;

/// Enough of the datasources to plan a statement.
class StoredSchemas final : public StoredData {
 public:
  StoredSchemas(MetadataStore& metadata, const Lookups& lookups)
      : StoredData(lookups), metadata_(metadata) {}

  std::shared_ptr<const Segment> open(const SegmentRecord& /*segment*/) override {
    fail_internal("planning reads no segment");
  }

 private:
  std::vector<SegmentRecord> list_used(const std::string& datasource) override {
    return metadata_.used_segments(datasource);
  }

  MetadataStore& metadata_;
};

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
    const FetchedLookups lookups(metadata);
    StoredSchemas schemas(metadata, lookups);
    check_sql_task(task, schemas);
    const json::object reply = {{"taskId", overlord.submit(json::serialize(task))},
                                {"state", "RUNNING"}};
    exchange.reply(202, kJsonMedia, json::serialize(reply));
  });
}

}  // namespace ogham
