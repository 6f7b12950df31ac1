#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "net/http_exchange.h"
#include "net/socket.h"
#include "net/tls.h"

namespace ogham {

/// Serves HTTP with a thread for each connection. That thread reads a request, runs it and writes
/// the reply, so a small query waits for no other thread.
class HttpServer {
 public:
  /// Starts accepting. The first two arguments outlive the server. Throws kInvalidInput for files
  /// that TLS cannot use.
  HttpServer(Listener& listener, HttpHandler& handler, const TlsFiles& tls);
  /// Cuts every connection, and waits for the requests in progress to return.
  ~HttpServer();

 private:
  void accept_connections();
  void start_serving(Socket socket);
  void refuse(Socket& socket, std::string_view reason) const;

  Listener& listener_;
  HttpHandler& handler_;
  std::unique_ptr<TlsServer> tls_;
  std::mutex mutex_;
  std::condition_variable connection_ended_;
  std::list<Socket> connections_;
  std::thread acceptor_;
};

}  // namespace ogham
