#include "roles/historical/routes.h"

namespace ogham {

// A process takes requests only once its Historical has opened its cache.
Routes historical_routes() {
  Routes routes;
  routes.add("GET", "/druid/historical/v1/loadstatus", [](HttpExchange& exchange, const auto&) {
    exchange.reply(200, kJsonMedia, R"({"cacheInitialized":true})");
  });
  routes.add("GET", "/druid/historical/v1/readiness",
             [](HttpExchange& exchange, const auto&) { exchange.reply(200, kJsonMedia, ""); });
  return routes;
}

}  // namespace ogham
