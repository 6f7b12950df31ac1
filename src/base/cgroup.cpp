#include "base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string_view>

#include <fmt/format.h>

namespace ogham {

std::optional<std::uint64_t> cgroup_memory_limit(const std::string& root) {
  std::optional<std::uint64_t> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::/");
    if (!is_unified && !line.contains(":memory:/")) continue;
    const std::string_view mount = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const std::string_view file = is_unified ? "memory.max" : "memory.limit_in_bytes";
    // A container sees only the top folder, whatever its group is called.
    for (std::string group = line.substr(line.find('/'));; group.resize(group.rfind('/'))) {
      std::uint64_t bytes = 0;
      if (std::ifstream(fmt::format("{}{}{}/{}", root, mount, group, file)) >> bytes) {
        least = std::min(bytes, least.value_or(bytes));
      }
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace ogham
