#include "backends/coordination/zookeeper.h"
#include "base/error.h"

// Built instead of session.cpp and zookeeper.cpp where ZooKeeper's C client cannot be had.

namespace ogham {

std::unique_ptr<Coordination> open_zookeeper(const ZooKeeperOptions& /*options*/) {
  fail(ErrorKind::kUnsupported,
       "This Ogham was built without ZooKeeper's C client. Install it (Debian's package is "
       "libzookeeper-mt-dev), delete the folder build, and build again.");
}

}  // namespace ogham
