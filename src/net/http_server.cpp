#include "net/http_server.h"

#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "net/http_connection.h"

namespace ogham {
namespace {

constexpr std::size_t kConnectionsMax = 2000;

}  // namespace

HttpServer::HttpServer(Listener& listener, HttpHandler& handler)
    : listener_(listener), handler_(handler), acceptor_([this] { accept_connections(); }) {}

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

void HttpServer::start_serving(Socket socket) {
  const std::scoped_lock lock(mutex_);
  if (connections_.size() >= kConnectionsMax) {
    refuse_connection(socket, fmt::format("The server has its limit of {} connections. Try again.",
                                          kConnectionsMax));
    return;
  }
  const auto connection = connections_.insert(connections_.end(), std::move(socket));
  try {
    std::thread([this, connection] {
      serve_connection(*connection, handler_);
      const std::scoped_lock ending(mutex_);
      connections_.erase(connection);
      connection_ended_.notify_all();
    }).detach();
  } catch (const std::system_error&) {
    refuse_connection(*connection, "The server cannot start another thread. Try again.");
    connections_.erase(connection);
  }
}

}  // namespace ogham
