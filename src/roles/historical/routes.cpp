#include "roles/historical/routes.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "roles/historical/historical.h"

namespace ogham {
namespace {

std::string sizes_json(const ColumnSizes& sizes, const std::string& address) {
  boost::json::array listed;
  for (const auto& [column, size] : sizes) {
    listed.push_back({{"column", column},
                      {"server", address},
                      {"valueBytes", size.value_bytes},
                      {"dictionaryBytes", size.dictionary_bytes},
                      {"indexBytes", size.index_bytes}});
  }
  return boost::json::serialize(listed);
}

}  // namespace

// A process takes requests only once its Historical has opened its cache.
Routes historical_routes(const Historical& historical, const std::string& address) {
  Routes routes;
  routes.add("GET", "/druid/historical/v1/loadstatus", [](HttpExchange& exchange, const auto&) {
    exchange.reply(200, kJsonMedia, R"({"cacheInitialized":true})");
  });
  routes.add("GET", "/druid/historical/v1/readiness",
             [](HttpExchange& exchange, const auto&) { exchange.reply(200, kJsonMedia, ""); });
  routes.add("GET", "/ogham/v1/datasources/*/column-sizes",
             [&historical, address](HttpExchange& exchange, const std::string& datasource) {
               exchange.reply(200, kJsonMedia,
                              sizes_json(historical.column_sizes(datasource), address));
             });
  return routes;
}

}  // namespace ogham
