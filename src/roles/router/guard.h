#pragma once

#include "backends/event_log.h"
#include "net/auth/authenticator.h"
#include "net/http_exchange.h"
#include "net/origin_check.h"

namespace ogham {

/// Stands before all routes of a port. It finds out who is calling, lets through only what
/// route_needs.h allows, and audits changes.
class Guard final : public HttpHandler {
 public:
  /// `audit` may be null. All but the hosts outlive this.
  Guard(AllowedHosts hosts, Authenticator& authenticator, const EventLog* audit,
        HttpHandler& routes);

  void handle(HttpExchange& exchange) override;

 private:
  void audit(const HttpExchange& exchange, int status) const;

  AllowedHosts hosts_;
  Authenticator& authenticator_;
  const EventLog* audit_;
  HttpHandler& routes_;
};

}  // namespace ogham
