#include "backends/host_and_port.h"

#include <boost/url/authority_view.hpp>

#include "base/error.h"

namespace ogham {

HostAndPort parse_host_and_port(std::string_view text, std::uint16_t usual_port) {
  const auto parsed = boost::urls::parse_authority(text);
  if (!parsed || parsed->has_userinfo() || parsed->encoded_host().empty() ||
      (parsed->has_port() && parsed->port_number() == 0)) {
    fail(ErrorKind::kInvalidInput, "\"{}\" is not of the form host or host:port.", text);
  }
  return {.host = parsed->host_address(),
          .port = parsed->has_port() ? parsed->port_number() : usual_port};
}

}  // namespace ogham
