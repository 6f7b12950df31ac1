#include "backends/coordination/zookeeper/paths.h"

#include <charconv>

#include <fmt/format.h>

namespace ogham::zookeeper {
namespace {

constexpr std::string_view kEmptyName = "%";

}  // namespace

std::string child_path(std::string_view parent, std::string_view name) {
  std::string node;
  for (const char c : name) {
    const bool is_plain = c > ' ' && c <= '~' && c != '/' && c != '%';
    if (is_plain && (c != '.' || !node.empty())) {
      node += c;
    } else {
      node += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return fmt::format("{}/{}", parent, node.empty() ? kEmptyName : node);
}

std::string name_of_node(std::string_view node) {
  std::string name;
  if (node == kEmptyName) return name;
  while (!node.empty()) {
    const bool is_escape = node.front() == '%' && node.size() >= 3;
    auto byte = static_cast<unsigned char>(node.front());
    if (is_escape) std::from_chars(node.data() + 1, node.data() + 3, byte, 16);
    name += static_cast<char>(byte);
    node.remove_prefix(is_escape ? 3 : 1);
  }
  return name;
}

}  // namespace ogham::zookeeper
