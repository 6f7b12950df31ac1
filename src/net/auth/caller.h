#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ogham {

/// What a role grants. A datasource's name that ends with * stands for all that start with the
/// rest.
struct Rights {
  std::vector<std::string> read;
  std::vector<std::string> write;  // Includes reading.
  bool external = false;           // Sources and exports that are outside Ogham.
  bool monitor = false;
  bool admin = false;  // Includes all else.

  void add(const Rights& more);
};

/// Who sent a request. The checks throw kForbidden, naming the right that is missing.
struct Caller {
  std::string name;  // Empty for nobody.
  Rights rights;
  bool is_peer = false;  // Another process of the cluster, calling on its own account.

  bool may_read(std::string_view datasource) const;
  bool may_write(std::string_view datasource) const;
  /// Whether it may see and cancel a query of that user's.
  bool oversees(std::string_view user) const { return rights.admin || name == user; }

  void check_read(std::string_view datasource) const;
  void check_write(std::string_view datasource) const;
  void check_writes_any() const;
  void check_external() const;
  void check_monitor() const;
  void check_admin() const;
};

}  // namespace ogham
