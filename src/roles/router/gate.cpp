#include "roles/router/gate.h"

#include <boost/scope/defer.hpp>

#include "backends/metrics.h"
#include "net/error_reply.h"
#include "net/routes.h"
#include "roles/router/forwarder.h"

namespace ogham {
namespace {

Counter requests({"ogham_http_requests_total", "Requests that were answered, those of roles too."});

void count(int status) {
  requests.add({{"status", std::to_string(status)}});
}

void turn_away(HttpExchange& exchange, std::string_view why) {
  if (was_forwarded(exchange)) {
    exchange.reply(kMisdirectedStatus, kJsonMedia, "");
  } else if (path_starts_with(exchange.path(), "/status/health")) {
    exchange.reply(503, kJsonMedia, "false");
  } else {
    exchange.add_header("Retry-After", "1");
    fail(ErrorKind::kUnavailable, "{}", why);
  }
}

}  // namespace

void Gate::handle(HttpExchange& exchange) {
  try {
    pass(exchange);
  } catch (const std::exception& exception) {
    count(http_status(as_error(exception).kind()));
    throw;
  }
  count(exchange.status());
}

void Gate::pass(HttpExchange& exchange) {
  HttpHandler* handler = handler_;
  if (exchange.method() == "GET" && path_fits(exchange.path(), "/ogham/v1/live")) {
    exchange.reply(200, kJsonMedia, "true");
  } else if (handler == nullptr) {
    turn_away(exchange, "The server is starting. Its log says what it is waiting for.");
  } else if (!is_closed_) {
    ++in_progress_;
    const boost::scope::defer_guard leaving([this] { --in_progress_; });
    handler->handle(exchange);
  } else if (path_starts_with(exchange.path(), "/ogham/internal")) {
    handler->handle(exchange);
  } else {
    turn_away(exchange, "The server is stopping.");
  }
}

}  // namespace ogham
