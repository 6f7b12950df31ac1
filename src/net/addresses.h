#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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

/// The parts of such an address. The host keeps its brackets, and a missing port is -1.
std::string host_of(std::string_view address);
std::int64_t port_of(std::string_view address);

/// Whether it is a well-formed http or https URL, with a host and without a user.
bool is_web_url(std::string_view text);

}  // namespace ogham
