#pragma once

#include <string>

#include "base/time.h"
#include "net/socket.h"

namespace ogham {

class TlsClient;

/// Connects to "host:port", giving each of the host's addresses `patience`. Throws kUnavailable.
Socket dial(const std::string& address, Millis patience, const TlsClient* tls = nullptr);

}  // namespace ogham
