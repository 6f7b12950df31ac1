#pragma once

#include <atomic>
#include <cstddef>

#include "net/http_exchange.h"

namespace ogham {

/// Lets requests through only between the start of a process and its stopping, and counts them.
/// Thread-safe.
class Gate final : public HttpHandler {
 public:
  /// `handler` outlives every request.
  void open(HttpHandler& handler) { handler_ = &handler; }

  /// From now on it lets through only the calls of other roles, which their requests may need.
  void close() { is_closed_ = true; }
  /// Of those that came before it closed.
  std::size_t requests_in_progress() const { return in_progress_; }

  void handle(HttpExchange& exchange) override;

 private:
  void pass(HttpExchange& exchange);

  std::atomic<HttpHandler*> handler_ = nullptr;
  std::atomic<bool> is_closed_ = false;
  std::atomic<std::size_t> in_progress_ = 0;
};

}  // namespace ogham
