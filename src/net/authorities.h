#pragma once

#include <cstdlib>

namespace ogham {

/// The file of trusted certificates that SSL_CERT_FILE names, or null. OpenSSL heeds that variable,
/// but libcurl has to be told: its own default is in the toolchain, which an installation lacks.
inline const char* system_authorities() {
  const char* file = std::getenv("SSL_CERT_FILE");
  return file == nullptr || *file == '\0' ? nullptr : file;
}

}  // namespace ogham
