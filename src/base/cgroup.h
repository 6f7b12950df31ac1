#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ogham {

/// The least memory that this process's control group, or one above it, may use. Both versions of
/// cgroups are read, beneath `root`.
std::optional<std::uint64_t> cgroup_memory_limit(const std::string& root = "");

}  // namespace ogham
