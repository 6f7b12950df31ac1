#include "roles/router/gate.h"

#include "net/routes.h"
#include "roles/router/forwarder.h"

namespace ogham {

void Gate::handle(HttpExchange& exchange) {
  if (HttpHandler* handler = handler_) {
    handler->handle(exchange);
  } else if (was_forwarded(exchange)) {
    exchange.reply(kMisdirectedStatus, kJsonMedia, "");
  } else if (path_starts_with(exchange.path(), "/status/health")) {
    exchange.reply(503, kJsonMedia, "false");
  } else {
    fail(ErrorKind::kUnavailable, "The server is starting. Its log says what it is waiting for.");
  }
}

}  // namespace ogham
