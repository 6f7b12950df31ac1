#pragma once

#include <cstdint>
#include <string>

#include <netinet/in.h>

// Hosts, which are names or IP addresses. One that cannot be resolved throws kInvalidInput.

namespace ogham {

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr general;
};

/// The first of the host's addresses.
SocketAddress resolve(const std::string& host, std::uint16_t port);

bool is_loopback(const std::string& host);
/// Whether it is 0.0.0.0 or ::.
bool is_every_address(const std::string& host);

std::string machine_name();

/// host:port, with an IPv6 address in brackets.
std::string join_address(const std::string& host, std::uint16_t port);

}  // namespace ogham
