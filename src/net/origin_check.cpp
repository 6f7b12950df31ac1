#include "net/origin_check.h"

#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/ci_string.hpp>

#include "base/error.h"

namespace ogham {
namespace {

namespace urls = boost::urls;

// Any port will do, since a tunnel may change it.
bool is_loopback(std::string_view host) {
  const auto authority = urls::parse_authority(host);
  if (!authority || authority->has_userinfo()) return false;
  switch (authority->host_type()) {
    case urls::host_type::ipv4:
      return authority->host_ipv4_address().is_loopback();
    case urls::host_type::ipv6:
      return authority->host_ipv6_address().is_loopback();
    default:
      return urls::grammar::ci_is_equal(authority->encoded_host(), std::string_view("localhost"));
  }
}

}  // namespace

void check_origin(std::string_view host, std::string_view origin) {
  // Browsers always send Host, so a request without one is from some other program.
  if (!host.empty() && !is_loopback(host)) {
    fail(ErrorKind::kForbidden,
         "This server answers only to localhost and loopback addresses, as the Host header.");
  }
  constexpr std::string_view kScheme = "http://";
  if (!origin.empty() && !(origin.starts_with(kScheme) && origin.substr(kScheme.size()) == host)) {
    fail(ErrorKind::kForbidden, "This server refuses requests from pages of another Origin.");
  }
}

}  // namespace ogham
