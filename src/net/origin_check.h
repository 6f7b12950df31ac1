#pragma once

#include <string_view>

namespace ogham {

/// Keeps web pages from driving a local server. Throws kForbidden unless the Host header names
/// this machine's loopback, which defeats DNS rebinding, and any Origin is the server's own.
void check_origin(std::string_view host, std::string_view origin);

}  // namespace ogham
