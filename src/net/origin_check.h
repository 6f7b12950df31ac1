#pragma once

#include <string>
#include <vector>

namespace ogham {

class HttpExchange;

/// What a request's Host header may be, beside localhost and loopback addresses.
struct AllowedHosts {
  bool any_address = false;
  std::vector<std::string> names;  // "*" for all.
};

/// Keeps web pages from driving the server, directly or through a name that they point at it.
/// Throws kForbidden unless the Host header is allowed and the Origin header, if any, is the same.
void check_origin(const HttpExchange& exchange, const AllowedHosts& allowed);

}  // namespace ogham
