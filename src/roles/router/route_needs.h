#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "net/auth/caller.h"

namespace ogham {

/// What a caller must have for a request to reach its route.
enum class Need : std::uint8_t {
  kNothing,
  kUser,    // The route leaves out, or refuses, what is not the user's.
  kRead,    // On the datasource in the path.
  kWrite,   // The same.
  kWriter,  // On any datasource. The route checks the one in the body.
  kMonitor,
  kAdmin,
  kPeer,
};

std::string_view name_of(Need need);

struct RouteNeed {
  std::string_view method;   // Empty for any.
  std::string_view pattern;  // As path_fits() takes it. The first star is the datasource, if any.
  Need need;
  /// Whether it stays out of the audit log, though its method is not GET.
  bool is_routine = false;

  /// Throws NotAuthenticated for nobody, and otherwise kForbidden.
  void check(const Caller& caller, const std::vector<std::string>& path) const;
};

/// A route that is not listed needs kAdmin.
const RouteNeed& need_of(std::string_view method, const std::vector<std::string>& path);

}  // namespace ogham
