#include "roles/broker/query_routes.h"

#include <utility>

#include "base/error.h"
#include "formats/result_writer.h"
#include "net/ticker.h"
#include "roles/broker/broker_query.h"
#include "roles/broker/datasource_routes.h"
#include "roles/broker/lookup_routes.h"
#include "roles/broker/scatter.h"
#include "roles/broker/sql_request.h"
#include "sql/empty_buckets.h"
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

/// Runs one SQL request and sends its result.
class SqlReply {
 public:
  SqlReply(const SqlRequest& request, BrokerQuery& query, HttpExchange& exchange)
      : request_(request), query_(query), exchange_(exchange) {}

  void send() {
    while (true) {
      try {
        plan_and_run();
        return;
      } catch (const OutdatedView&) {
        if (begun_) throw;
        query_.start_again();
      }
    }
  }

 private:
  void plan_and_run() {
    Plan plan = plan_sql(request_.query, query_,
                         {.time_zone = request_.result.time_zone,
                          .current_time = request_.now,
                          .parameters = request_.parameters,
                          .top_n = request_.top_n});
    if (request_.skip_empty_buckets)
      plan = treat_empty_buckets(std::move(plan), *request_.skip_empty_buckets);
    ResultWriter writer(plan.fields, request_.result);
    const std::string_view type = content_type(request_.result.format);
    const auto rows = query_.run(limit_rows(std::move(plan), request_.outer_limit));
    std::string text;
    writer.start(text);
    while (const std::optional<Batch> batch = rows->next()) {
      query_.cancellation().check();
      writer.write(*batch, text);
      if (text.size() < kPieceBytes) continue;
      begin();
      exchange_.send_piece(type, text);
      text.clear();
    }
    writer.finish(text);
    begin();
    exchange_.reply(200, type, text);
  }

  void begin() {
    if (std::exchange(begun_, true)) return;
    const std::string missing = query_.missing_segments().close();
    if (!missing.empty()) exchange_.add_header("X-Druid-Response-Context", missing);
    if (request_.result.header) exchange_.add_header("X-Druid-SQL-Header-Included", "yes");
  }

  const SqlRequest& request_;
  BrokerQuery& query_;
  HttpExchange& exchange_;
  bool begun_ = false;
};

void answer_sql(Broker& broker, Ticker& ticker, HttpExchange& exchange) {
  const SqlRequest request =
      parse_sql_request(exchange.header("Content-Type"), exchange.read_body());
  exchange.add_header("X-Druid-SQL-Query-Id", request.options.id);
  exchange.add_header("X-Druid-Query-Id", request.options.id);

  BrokerQuery query(broker, request.options);
  const Ticker::Subscription watching_client(ticker, [&] {
    if (exchange.client_gone()) query.cancellation().cancel();
  });
  SqlReply(request, query, exchange).send();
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
    exchange.reply(202, kJsonMedia, "");
  });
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
