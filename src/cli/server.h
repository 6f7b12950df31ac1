#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cli/config.h"

namespace ogham {

/// The roles of one process, wired to their backends. It answers from construction to destruction,
/// which cancels queries and tasks and waits for them.
class Server {
 public:
  /// Waits for any service that it cannot start without, calling `pause` between tries: that may
  /// throw to give up. Throws kConflict if another server has the data folder or the port.
  Server(const Config& config, const std::function<void()>& pause);
  ~Server();

  std::string url() const;

  /// Takes no more requests, and waits up to server.drain_timeout for those in progress.
  void drain();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ogham
