#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/coordination/coordination.h"
#include "base/time.h"

namespace ogham {

struct ZooKeeperOptions {
  std::vector<std::string> hosts;  // Each like "zk1:2181".
  std::string root = "/ogham";
  /// How long a silent process keeps its entries and offices. The servers may bound it.
  Millis session_timeout = 15 * kMillisPerSecond;
};

/// Returns at once, and connects in the background. Destruction closes the session, so that other
/// processes need not wait for its timeout.
std::unique_ptr<Coordination> open_zookeeper(const ZooKeeperOptions& options);

}  // namespace ogham
