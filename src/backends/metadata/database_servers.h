#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "backends/metadata/sql_connection.h"

namespace ogham {

enum class TlsMode : std::uint8_t {
  kPrefer,  // If the server offers it, whatever its certificate.
  kVerify,  // Always, checking the certificate and the host's name.
  kOff,
};

struct DatabaseOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;  // 0 for the database's usual one.
  std::string database = "ogham";
  std::string user = "ogham";
  std::string password;
  TlsMode tls = TlsMode::kPrefer;
  std::string tls_ca_file;  // Empty for the system's authorities.
};

// Each connects when a transaction needs it to, and never within one. A server that is down, silent
// or starting throws kUnavailable; if that happens at the commit, the outcome is unknown.

std::unique_ptr<SqlConnection> open_postgresql(const DatabaseOptions& options);
std::unique_ptr<SqlConnection> open_mysql(const DatabaseOptions& options);

}  // namespace ogham
