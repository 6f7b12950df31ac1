#include "roles/router/router.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/ranges.h>

#include "backends/log.h"
#include "base/text_cursor.h"
#include "net/error_reply.h"
#include "roles/office.h"
#include "roles/router/console.h"
#include "roles/router/route_needs.h"
#include "roles/router/session_routes.h"

namespace ogham {
namespace {

constexpr std::array kOverlordsPaths = {"/ogham/v1/uploads",
                                        "/ogham/v1/infer",
                                        "/ogham/v1/locks",
                                        "/ogham/v1/datasources",
                                        "/ogham/v1/backup",
                                        "/ogham/v1/users",
                                        "/ogham/v1/roles",
                                        "/druid/coordinator/v1/compaction",
                                        "/druid/coordinator/v1/config/compaction"};

// Clients choose features by `version`, so it is that of the Druid whose API this is.
std::string status_json(const MemoryBudget& memory, std::string_view ogham_version) {
  const std::size_t used = memory.used_bytes();
  return fmt::format(
      R"({{"version":"37.0.0","oghamVersion":"{0}","modules":[],"memory":{{"maxMemory":{1},)"
      R"("totalMemory":{1},"freeMemory":{2},"usedMemory":{3},"directMemory":0}}}})",
      ogham_version, memory.limit_bytes(), memory.limit_bytes() - used, used);
}

bool concerns_operator(ErrorKind kind) {
  return kind == ErrorKind::kIo || kind == ErrorKind::kCorrupt || kind == ErrorKind::kInternal;
}

[[noreturn]] void fail_elsewhere(std::string_view role) {
  fail(ErrorKind::kNotFound, "This process has no {}. Send the request to one, or to a Router.",
       role);
}

void handle_here(HttpHandler* routes, std::string_view role, HttpExchange& exchange) {
  if (routes == nullptr) {
    fail(ErrorKind::kNotFound, "This process has no {}. Send the request to one.", role);
  }
  routes->handle(exchange);
}

void refuse_encoded_body(const HttpExchange& exchange) {
  const std::string_view encoding = exchange.header("Content-Encoding");
  if (encoding.empty() || equal_ignoring_case(encoding, "identity")) return;
  fail(ErrorKind::kUnsupported, "Content-Encoding is not supported here. Send the body as it is.");
}

/// Every process answers these two itself.
bool asks_about_leader(const std::vector<std::string>& path) {
  return path.size() == 4 && (path[3] == "leader" || path[3] == "isLeader");
}

bool asks_for_column_sizes(const std::vector<std::string>& path) {
  return path_starts_with(path, "/ogham/v1/datasources") && path.size() == 5 &&
         path[4] == "column-sizes";
}

/// The Overlord also answers those of the Coordinator's routes that mark, kill or compact segments.
bool is_for_overlord(const HttpExchange& exchange) {
  const auto under = std::bind_front(path_starts_with, std::cref(exchange.path()));
  if (under("/druid/v2/sql/task")) return exchange.method() == "POST";
  if (under("/druid/indexer")) return !asks_about_leader(exchange.path());
  if (under("/druid/coordinator/v1/datasources")) return exchange.method() != "GET";
  return std::ranges::any_of(kOverlordsPaths, under);
}

}  // namespace

Router::Router(RouterOptions options, LocalRoutes local, const Directory& directory,
               const MemoryBudget& memory, Authenticator& authenticator,
               OverlordCaller call_overlord)
    : options_(std::move(options)),
      local_(std::move(local)),
      directory_(directory),
      forwarder_(directory, options_.peers),
      push_router_(options_.address, local_.push, std::move(call_overlord), directory, forwarder_) {
  add_status_routes(memory, authenticator);
  add_session_routes(own_routes_, authenticator);
  own_routes_.add("GET", "/ogham/v1/routes",
                  [this](HttpExchange& exchange, const std::string&) { list_routes(exchange); });
  if (options_.forwards) add_console_routes(own_routes_);
  add_leader_routes(Leader::kCoordinator, "/druid/coordinator/v1");
  add_leader_routes(Leader::kOverlord, "/druid/indexer/v1");
}

void Router::add_status_routes(const MemoryBudget& memory, const Authenticator& authenticator) {
  own_routes_.add("GET", "/status", [&](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonMedia, status_json(memory, options_.version));
  });
  own_routes_.add("GET", "/status/health", [&](HttpExchange& exchange, const std::string&) {
    const bool useless =
        !authenticator.is_ready() ||
        (options_.forwards && local_.broker == nullptr && forwarder_.brokers().empty());
    exchange.reply(useless ? 503 : 200, kJsonMedia, useless ? "false" : "true");
  });
  own_routes_.add("GET", "/metrics", [this](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", options_.metrics());
  });
}

void Router::add_leader_routes(Leader office, const std::string& prefix) {
  own_routes_.add("GET", prefix + "/leader", [=, this](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, "text/plain", leader_url(office));
  });
  own_routes_.add("GET", prefix + "/isLeader", [=, this](HttpExchange& exchange, const auto&) {
    const bool leads = incumbent(office) != nullptr;
    exchange.reply(leads ? 200 : 404, kJsonMedia, fmt::format(R"({{"leader":{}}})", leads));
  });
}

void Router::list_routes(HttpExchange& exchange) const {
  const std::shared_ptr<Routes> coordinator = incumbent(Leader::kCoordinator);
  const std::shared_ptr<Routes> overlord = incumbent(Leader::kOverlord);
  boost::json::array listed;
  for (const Routes* routes : std::initializer_list<const Routes*>{
           &own_routes_, local_.broker, coordinator.get(), overlord.get(), local_.historical,
           local_.middle_manager, &push_router_.own_routes(), local_.push, local_.internal}) {
    if (routes == nullptr) continue;
    for (const auto& [method, pattern] : routes->list()) {
      listed.push_back({{"method", method},
                        {"path", fmt::format("/{}", fmt::join(pattern, "/"))},
                        {"needs", name_of(need_of(method, pattern).need)}});
    }
  }
  exchange.reply(200, kJsonMedia, boost::json::serialize(listed));
}

void Router::handle(HttpExchange& exchange) {
  try {
    route(exchange);
  } catch (const std::exception& exception) {
    if (const Error error = as_error(exception); concerns_operator(error.kind())) {
      log_warning("{} /{} failed: {}", exchange.method(),
                  fmt::format("{}", fmt::join(exchange.path(), "/")), error.what());
    }
    throw;
  }
}

void Router::route(HttpExchange& exchange) {
  const std::vector<std::string>& path = exchange.path();
  const auto under = [&](std::string_view prefix) { return path_starts_with(path, prefix); };
  if (!under(kPushPath) || path.size() != kPushDatasourceSegment + 1) refuse_encoded_body(exchange);
  if (under("/ogham/internal")) {
    local_.internal->handle(exchange);
  } else if (under(kPushPath)) {
    push_router_.route(exchange, may_forward(exchange));
  } else if (under("/ogham/v1/queries")) {
    route_to_all("broker", local_.broker, exchange);
  } else if (asks_for_column_sizes(path)) {
    route_to_all("historical", local_.historical, exchange);
  } else if (is_for_overlord(exchange)) {
    route_to_leader(Leader::kOverlord, exchange);
  } else if (under("/druid/v2") || under("/druid/broker") || under("/druid/v1/lookups") ||
             under("/druid/listen")) {
    route_to_broker(exchange);
  } else if ((under("/druid/coordinator") && !asks_about_leader(path)) ||
             under("/ogham/v1/rules")) {
    route_to_leader(Leader::kCoordinator, exchange);
  } else if (under("/druid/historical")) {
    handle_here(local_.historical, "Historical", exchange);
  } else if (under("/druid/worker")) {
    handle_here(local_.middle_manager, "MiddleManager", exchange);
  } else {
    own_routes_.handle(exchange);
  }
}

void Router::route_to_broker(HttpExchange& exchange) {
  // Nobody knows which Broker has the query. Only SQL's cancellation tells whether one had it.
  const bool cancels = exchange.method() == "DELETE";
  if (cancels && may_forward(exchange) && forwarder_.to_other_brokers(options_.address, exchange) &&
      (local_.broker == nullptr || path_starts_with(exchange.path(), "/druid/v2/sql"))) {
    exchange.reply(202, kJsonMedia, "");
    return;
  }
  if (path_starts_with(exchange.path(), "/druid/v2/sql/avatica") && !cancels &&
      may_forward(exchange) && (local_.broker == nullptr || forwarder_.brokers().size() > 1)) {
    forwarder_.to_broker_of_connection(exchange);
  } else if (local_.broker != nullptr) {
    local_.broker->handle(exchange);
  } else if (may_forward(exchange)) {
    forwarder_.to_any_broker(exchange);
  } else {
    fail_elsewhere("Broker");
  }
}

void Router::route_to_all(std::string_view role, HttpHandler* local, HttpExchange& exchange) {
  const std::vector<std::string> addresses = forwarder_.servers(role);
  if (may_forward(exchange) && (local == nullptr || addresses.size() > 1)) {
    forwarder_.to_all(addresses, exchange);
  } else if (local != nullptr) {
    local->handle(exchange);
  } else {
    fail_elsewhere(role);
  }
}

void Router::route_to_leader(Leader office, HttpExchange& exchange) {
  if (const std::shared_ptr<Routes> routes = incumbent(office)) {
    routes->handle(exchange);
  } else if (may_forward(exchange)) {
    forwarder_.to_leader(office, exchange);
  } else if (was_forwarded(exchange)) {
    exchange.reply(kMisdirectedStatus, kJsonMedia, "");
  } else if (candidate(office)) {
    exchange.add_header("Location", leader_url(office).append(exchange.target()));
    exchange.reply(307, kJsonMedia, "");
  } else {
    fail_elsewhere(title_of(office));
  }
}

bool Router::may_forward(const HttpExchange& exchange) const {
  return options_.forwards && !was_forwarded(exchange);
}

const LocalRoutes::WhileLeading& Router::candidate(Leader office) const {
  return office == Leader::kCoordinator ? local_.coordinator : local_.overlord;
}

std::shared_ptr<Routes> Router::incumbent(Leader office) const {
  return candidate(office) ? candidate(office)() : nullptr;
}

std::string Router::leader_url(Leader office) const {
  if (incumbent(office)) return options_.peers.url_of(options_.address);
  const std::optional<std::string> leader = directory_.leader(office);
  if (!leader || leader == options_.address) fail_no_leader(office);
  return options_.peers.url_of(*leader);
}

}  // namespace ogham
