#pragma once

#include <map>
#include <string>
#include <vector>

#include "roles/coordinator/ledger.h"
#include "roles/coordinator/snapshot.h"
#include "roles/coordinator/visibility.h"

namespace ogham {

struct CoordinatorPlan {
  PlacementPlan placement;
  std::vector<VisibilityPlan> visibility;  // For each datasource.
  std::map<ChangeId, std::string> stuck;   // Publications that cannot be loaded, and why.
};

/// All of the Coordinator's judgement. Equal snapshots give equal plans.
CoordinatorPlan plan_round(const ClusterSnapshot& cluster);

}  // namespace ogham
