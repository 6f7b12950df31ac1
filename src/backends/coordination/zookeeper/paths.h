#pragma once

#include <string>
#include <string_view>

// Beneath the root lie entries/FOLDER/NAME and offices/OFFICE/CANDIDATE. A folder is one node,
// whatever slashes its name has, so that a folder and an entry never compete for a path.

namespace ogham::zookeeper {

/// The path of the child of `parent` that stands for `name`, which may be any bytes.
std::string child_path(std::string_view parent, std::string_view name);

/// The name that a node stands for.
std::string name_of_node(std::string_view node);

inline std::string_view parent_of(std::string_view path) {
  return path.substr(0, path.rfind('/'));
}

inline std::string_view node_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace ogham::zookeeper
