#include "roles/router/guard.h"

#include <utility>

#include <boost/json/value.hpp>

#include "backends/log.h"
#include "base/number_text.h"
#include "formats/excerpt.h"
#include "net/error_reply.h"
#include "net/routes.h"
#include "roles/router/route_needs.h"

namespace ogham {
namespace {

constexpr std::int64_t kAnonymousBodyBytesMax = 1 << 20;
constexpr std::size_t kAuditedBytesMax = 4096;
constexpr int kForbiddenStatus = 403;

/// Nobody may make the server hold much memory before signing in.
void check_anonymous_body(const HttpExchange& exchange) {
  if (exchange.header("Transfer-Encoding").empty() &&
      parse_long(exchange.header("Content-Length")).value_or(0) <= kAnonymousBodyBytesMax) {
    return;
  }
  throw NotAuthenticated("A long body needs Basic authentication or a token.");
}

void challenge(HttpExchange& exchange, const NotAuthenticated& error) {
  // The console asks for the password itself, and a browser would ask too.
  const bool is_console = !exchange.header("X-Requested-With").empty();
  exchange.add_header("WWW-Authenticate",
                      is_console ? "Bearer" : R"(Basic realm="Ogham", charset="UTF-8")");
  exchange.reply(401, kJsonMedia, error_json(error));
}

}  // namespace

Guard::Guard(AllowedHosts hosts, Authenticator& authenticator, const EventLog* audit,
             HttpHandler& routes)
    : hosts_(std::move(hosts)), authenticator_(authenticator), audit_(audit), routes_(routes) {}

void Guard::handle(HttpExchange& exchange) {
  check_origin(exchange, hosts_);
  const RouteNeed& route = need_of(exchange.method(), exchange.path());
  const bool is_audited = exchange.method() == "GET"
                              ? path_fits(exchange.path(), "/ogham/v1/backup")
                              : !route.is_routine;
  bool is_known = false;
  try {
    exchange.set_caller(authenticator_.identify(exchange));
    is_known = true;
    const Caller& caller = *exchange.caller();
    route.check(caller, exchange.path());
    if (caller.name.empty() && !caller.is_peer) check_anonymous_body(exchange);
    routes_.handle(exchange);
  } catch (const NotAuthenticated& error) {
    if (!is_known || (is_audited && route.need == Need::kNothing)) {
      log_warning("Refused the credentials of {}: {}", exchange.client_address(), error.what());
    }
    challenge(exchange, error);
    return;
  } catch (const std::exception& exception) {
    const int status = http_status(as_error(exception).kind());
    if (is_known && (is_audited || status == kForbiddenStatus)) audit(exchange, status);
    throw;
  }
  if (is_audited) audit(exchange, exchange.status());
}

void Guard::audit(const HttpExchange& exchange, int status) const {
  if (audit_ == nullptr || exchange.caller()->name.empty()) return;
  boost::json::object line = {{"user", exchange.caller()->name},
                              {"client", exchange.client_address()},
                              {"method", exchange.method()},
                              {"path", excerpt(exchange.target(), kAuditedBytesMax)},
                              {"status", status}};
  if (!exchange.subject().empty()) line["subject"] = excerpt(exchange.subject(), kAuditedBytesMax);
  audit_->write(line);
}

}  // namespace ogham
