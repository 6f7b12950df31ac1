#pragma once

#include "net/http_exchange.h"
#include "net/socket.h"

namespace ogham {

class TlsServer;

/// Speaks HTTP/1.1 on a connection until it ends, and hands each request to `handler` on this
/// thread. `tls` is null for none. Never throws.
void serve_connection(Socket& socket, HttpHandler& handler, TlsServer* tls);

/// Answers 429 without reading the request. Never throws.
void refuse_connection(Socket& socket, std::string_view reason);

}  // namespace ogham
