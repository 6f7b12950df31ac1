#include "net/addresses.h"

#include <array>
#include <climits>
#include <cstring>

#include <boost/url/parse.hpp>
#include <fmt/format.h>
#include <netdb.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {

SocketAddress resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    fail(ErrorKind::kInvalidInput, "Cannot resolve the host \"{}\": {}.", host,
         ::gai_strerror(error));
  }
  SocketAddress address{};
  std::memcpy(&address, found->ai_addr, found->ai_addrlen);
  ::freeaddrinfo(found);
  return address;
}

bool is_loopback(const std::string& host) {
  const SocketAddress address = resolve(host, 0);
  if (address.general.sa_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr);
  return ntohl(address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool is_every_address(const std::string& host) {
  const SocketAddress address = resolve(host, 0);
  if (address.general.sa_family == AF_INET6) return IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr);
  return address.v4.sin_addr.s_addr == INADDR_ANY;
}

std::string machine_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string join_address(const std::string& host, std::uint16_t port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string host_of(std::string_view address) {
  return std::string(address.substr(0, address.rfind(':')));
}

std::int64_t port_of(std::string_view address) {
  return parse_long(address.substr(address.rfind(':') + 1)).value_or(-1);
}

bool is_web_url(std::string_view text) {
  using boost::urls::scheme;
  const auto url = boost::urls::parse_uri(text);
  return url && !url->has_userinfo() && !url->encoded_host().empty() &&
         (url->scheme_id() == scheme::http || url->scheme_id() == scheme::https);
}

}  // namespace ogham
