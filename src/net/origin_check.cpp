#include "net/origin_check.h"

#include <algorithm>

#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "net/http_exchange.h"

namespace ogham {
namespace {

namespace urls = boost::urls;

// Any port will do, since a tunnel may change it.
bool is_allowed(std::string_view host, const AllowedHosts& allowed) {
  const auto authority = urls::parse_authority(host);
  if (!authority || authority->has_userinfo()) return false;
  const auto matches = [&](std::string_view name) {
    return name == "*" || urls::grammar::ci_is_equal(authority->encoded_host_address(), name);
  };
  if (std::ranges::any_of(allowed.names, matches)) return true;
  switch (authority->host_type()) {
    case urls::host_type::ipv4:
      return allowed.any_address || authority->host_ipv4_address().is_loopback();
    case urls::host_type::ipv6:
      return allowed.any_address || authority->host_ipv6_address().is_loopback();
    default:
      return matches("localhost");
  }
}

}  // namespace

void check_origin(const HttpExchange& exchange, const AllowedHosts& allowed) {
  const std::string_view host = exchange.header("Host");
  // Browsers always send Host, so a request without one is from some other program.
  if (!host.empty() && !is_allowed(host, allowed)) {
    fail(ErrorKind::kForbidden,
         "This server does not answer to the name in the Host header. Use its address, or add the "
         "name to server.allowed_hosts.");
  }
  const std::string_view origin = exchange.header("Origin");
  // A proxy may have ended TLS on the way.
  if (!origin.empty() && origin != fmt::format("https://{}", host) &&
      origin != fmt::format("{}://{}", exchange.scheme(), host)) {
    fail(ErrorKind::kForbidden, "This server refuses requests from pages of another Origin.");
  }
}

}  // namespace ogham
