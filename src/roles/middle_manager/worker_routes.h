#pragma once

#include "net/routes.h"
#include "roles/middle_manager/middle_manager.h"

namespace ogham {

/// Druid's API under /druid/worker/v1. `worker` outlives the routes.
Routes middle_manager_routes(MiddleManager& worker);

}  // namespace ogham
