#include "net/http_server.h"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "net/http_connection.h"

namespace ogham {

HttpServer::HttpServer(Listener& listener, HttpHandler& handler, const TlsFiles& tls)
    : listener_(listener),
      handler_(handler),
      tls_(tls.enabled() ? std::make_unique<TlsServer>(tls) : nullptr),
      acceptor_([this] { accept_connections(); }) {}

HttpServer::~HttpServer() {
  listener_.interrupt();
  acceptor_.join();
  std::unique_lock lock(mutex_);
  for (Socket& connection : connections_) connection.interrupt();
  connection_ended_.wait(lock, [this] { return connections_.empty(); });
}

void HttpServer::accept_connections() {
  while (std::optional<Socket> socket = listener_.accept()) start_serving(std::move(*socket));
}

// A handshake would hold up the thread that accepts, so with TLS the connection is only closed.
void HttpServer::refuse(Socket& socket, std::string_view reason) const {
  if (!tls_) refuse_connection(socket, reason);
}

void HttpServer::start_serving(Socket socket) {
  const std::scoped_lock lock(mutex_);
  if (connections_.size() >= limits().connections) {
    refuse(
        socket,
        fmt::format("The server has its limit of {} connections (limits.connections). Try again.",
                    limits().connections));
    return;
  }
  const auto connection = connections_.insert(connections_.end(), std::move(socket));
  try {
    std::thread([this, connection] {
      serve_connection(*connection, handler_, tls_.get());
      const std::scoped_lock ending(mutex_);
      connections_.erase(connection);
      connection_ended_.notify_all();
    }).detach();
  } catch (const std::system_error&) {
    refuse(*connection, "The server cannot start another thread. Try again.");
    connections_.erase(connection);
  }
}

}  // namespace ogham
