#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ogham {

struct ServerConfig {
  std::string data_dir;
  std::uint16_t port = 0;
  std::vector<std::string> read_roots;
  std::size_t threads = 1;
  std::size_t memory_bytes = 0;
  bool serialise_calls = false;
};

/// Every role in this process, wired to the embedded backends. It answers from construction to
/// destruction, which cancels queries and tasks and waits for them.
class EmbeddedServer {
 public:
  /// Throws kConflict if another server has the data folder or the port.
  explicit EmbeddedServer(const ServerConfig& config);
  ~EmbeddedServer();

  std::string url() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ogham
