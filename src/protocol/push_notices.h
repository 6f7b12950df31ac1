#pragma once

#include <string>
#include <vector>

#include "protocol/notices.h"

namespace ogham {

/// From a MiddleManager, about the logs of pushed datasources on its disk.
struct PushHostNotice {
  std::string address;
  std::string disk;  // An id that is kept with the logs, so that it outlasts the address.
  std::vector<std::string> datasources;  // Ascending. A hint for Routers: the Overlord knows.
};

/// Named by their disks.
inline NoticeFolder<PushHostNotice> push_host_notices(Notices notices) {
  return {notices.coordination(), "push-hosts"};
}

}  // namespace ogham
