#include "roles/broker/query_routes.h"

#include <utility>

#include "base/error.h"
#include "formats/result_writer.h"
#include "net/ticker.h"
#include "roles/broker/broker_query.h"
#include "roles/broker/datasource_routes.h"
#include "roles/broker/sql_request.h"
#include "sql/sql.h"

namespace ogham {
namespace {

// A smaller result goes out in one write, and an error before this much still gets its status.
constexpr std::size_t kPieceBytes = 256 * 1024;

Plan limit_rows(Plan plan, std::optional<std::uint64_t> limit) {
  if (!limit || std::holds_alternative<AnalyzeStep>(plan.step)) return plan;
  Plan limited = {.step = LimitStep{.count = limit}, .fields = plan.fields};
  limited.inputs.push_back(std::move(plan));
  return limited;
}

/// In Druid, true drops the row of a total over no rows, and false fills in empty time buckets.
/// Clients set it on every query, so it is refused only where it could change the answer.
void check_empty_buckets(const Plan& plan, bool skip) {
  if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
    const std::vector<Expr>& keys = aggregate->keys;
    const bool by_time =
        keys.size() == 1 && (keys[0].type == kTimestampType || keys[0].type == kDateType);
    if (skip ? keys.empty() : by_time) {
      fail(ErrorKind::kUnsupported,
           "context.skipEmptyBuckets = {} is not supported {}. Leave it out.", skip,
           skip ? "without GROUP BY" : "when grouping by time");
    }
  }
  for (const Plan& input : plan.inputs) check_empty_buckets(input, skip);
}

/// For just before the reply begins.
void name_missing_segments(BrokerQuery& query, HttpExchange& exchange) {
  if (!query.missing_segments().are_allowed()) return;
  const std::string names = query.missing_segments().close();
  if (!names.empty()) exchange.add_header("X-Druid-Response-Context", names);
}

void answer_sql(Broker& broker, Ticker& ticker, HttpExchange& exchange) {
  const SqlRequest request =
      parse_sql_request(exchange.header("Content-Type"), exchange.read_body());
  exchange.add_header("X-Druid-SQL-Query-Id", request.options.id);
  exchange.add_header("X-Druid-Query-Id", request.options.id);

  BrokerQuery query(broker, request.options);
  const Ticker::Subscription watching_client(ticker, [&] {
    if (exchange.client_gone()) query.cancellation().cancel();
  });
  Plan plan = plan_sql(request.query, query,
                       {.time_zone = request.result.time_zone,
                        .current_time = request.now,
                        .parameters = request.parameters});
  if (request.skip_empty_buckets) check_empty_buckets(plan, *request.skip_empty_buckets);
  ResultWriter writer(plan.fields, request.result);
  if (request.result.header) exchange.add_header("X-Druid-SQL-Header-Included", "yes");

  const std::string_view type = content_type(request.result.format);
  const auto rows = query.run(limit_rows(std::move(plan), request.outer_limit));
  std::string text;
  writer.start(text);
  while (const std::optional<Batch> batch = rows->next()) {
    query.cancellation().check();
    writer.write(*batch, text);
    if (text.size() < kPieceBytes) continue;
    name_missing_segments(query, exchange);
    exchange.send_piece(type, text);
    text.clear();
  }
  writer.finish(text);
  name_missing_segments(query, exchange);
  exchange.reply(200, type, text);
}

}  // namespace

Routes broker_routes(Broker& broker) {
  Routes routes;
  routes.add("POST", "/druid/v2/sql",
             [&broker, ticker = std::make_shared<Ticker>()](HttpExchange& exchange, const auto&) {
               answer_sql(broker, *ticker, exchange);
             });
  routes.add("DELETE", "/druid/v2/sql/*", [&](HttpExchange& exchange, const std::string& id) {
    if (!broker.running_queries().cancel(id)) {
      fail(ErrorKind::kNotFound, "No query with the id {} is running.", id);
    }
    exchange.reply(202, kJsonType, "");
  });
  add_datasource_routes(broker, routes);
  // A Broker has its inventory before it can be given routes.
  routes.add("GET", "/druid/broker/v1/loadstatus", [](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonType, R"({"inventoryInitialized":true})");
  });
  routes.add("GET", "/druid/broker/v1/readiness", [](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonType, "");
  });
  return routes;
}

}  // namespace ogham
