#include "roles/broker/query_routes.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/error.h"
#include "formats/result_writer.h"
#include "net/ticker.h"
#include "roles/broker/broker_query.h"
#include "roles/broker/datasource_routes.h"
#include "roles/broker/lookup_routes.h"
#include "roles/broker/native_routes.h"
#include "roles/broker/query_reply.h"
#include "roles/broker/sql_request.h"

namespace ogham {
namespace {

void answer_sql(Broker& broker, Ticker& ticker, HttpExchange& exchange) {
  SqlRequest request = parse_sql_request(exchange.header("Content-Type"), exchange.read_body());
  request.options.caller = exchange.caller();
  exchange.add_header("X-Druid-SQL-Query-Id", request.options.id);
  exchange.add_header("X-Druid-Query-Id", request.options.id);
  if (request.result.header) exchange.add_header("X-Druid-SQL-Header-Included", "yes");

  BrokerQuery query(broker, request.options, request.query);
  QueryReply reply(query, exchange, ticker, content_type(request.result.format));
  reply.send([&](std::string& text) {
    Plan plan = plan_request(request, query);
    ResultWriter writer(plan.fields, request.result);
    const auto rows = query.run(std::move(plan));
    writer.start(text);
    while (const std::optional<Batch> batch = rows->next()) {
      writer.write(*batch, text);
      reply.pause();
    }
    writer.finish(text);
  });
}

void list_queries(Broker& broker, HttpExchange& exchange) {
  boost::json::array listed;
  for (const RunningQuery& query : broker.running_queries().list(*exchange.caller())) {
    listed.push_back({{"id", query.id},
                      {"user", query.user},
                      {"server", broker.address()},
                      {"duration", query.duration},
                      {"query", query.text}});
  }
  exchange.reply(200, kJsonMedia, boost::json::serialize(listed));
}

}  // namespace

Routes broker_routes(Broker& broker) {
  Routes routes;
  const auto ticker = std::make_shared<Ticker>();
  routes.add("POST", "/druid/v2/sql", [&broker, ticker](HttpExchange& exchange, const auto&) {
    answer_sql(broker, *ticker, exchange);
  });
  routes.add("DELETE", "/druid/v2/sql/*", [&](HttpExchange& exchange, const std::string& id) {
    if (!broker.running_queries().cancel(id, *exchange.caller())) {
      fail(ErrorKind::kNotFound, "No query with the id {} is running.", id);
    }
    exchange.reply(202, kJsonMedia, "");
  });
  routes.add("GET", "/ogham/v1/queries",
             [&](HttpExchange& exchange, const std::string&) { list_queries(broker, exchange); });
  add_native_routes(broker, ticker, routes);
  add_datasource_routes(broker, routes);
  add_lookup_routes(broker.lookups(), routes);
  // A Broker has its inventory before it can be given routes.
  routes.add("GET", "/druid/broker/v1/loadstatus", [](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonMedia, R"({"inventoryInitialized":true})");
  });
  routes.add("GET", "/druid/broker/v1/readiness", [](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonMedia, "");
  });
  return routes;
}

}  // namespace ogham
