#pragma once

#include <span>
#include <string>

#include "roles/coordinator/snapshot.h"

namespace ogham {

/// JSON that says, for each datasource that would fare differently under `rules` for `name`, which
/// segments would be dropped, which unloaded, and which loaded again.
std::string dry_run_rules(const ClusterSnapshot& cluster, const std::string& name,
                          std::span<const Rule> rules);

}  // namespace ogham
