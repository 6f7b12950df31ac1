#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ogham {

struct HostAndPort {
  std::string host;  // Without brackets.
  std::uint16_t port = 0;
};

/// Reads "name", "name:port" or "[::1]:port". Throws kInvalidInput for anything else.
HostAndPort parse_host_and_port(std::string_view text, std::uint16_t usual_port);

}  // namespace ogham
