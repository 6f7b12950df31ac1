#pragma once

#include <string>
#include <string_view>

namespace ogham {

/// What it takes to call an Ogham server. The processes of a cluster all share one.
struct ServerAccess {
  bool tls = false;
  std::string ca_file;        // Empty for the system's authorities.
  std::string authorization;  // The header's value. Empty for none.

  std::string url_of(std::string_view address) const {
    return std::string(tls ? "https://" : "http://").append(address);
  }
};

}  // namespace ogham
