#pragma once

#include <atomic>

#include "net/http_exchange.h"

namespace ogham {

/// Tells callers that the process is starting, until it is opened. Thread-safe.
class Gate final : public HttpHandler {
 public:
  /// `handler` outlives every request.
  void open(HttpHandler& handler) { handler_ = &handler; }

  void handle(HttpExchange& exchange) override;

 private:
  std::atomic<HttpHandler*> handler_ = nullptr;
};

}  // namespace ogham
