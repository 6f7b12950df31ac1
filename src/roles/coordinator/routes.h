#pragma once

#include "net/routes.h"
#include "roles/coordinator/coordinator.h"
#include "roles/directory.h"

namespace ogham {

/// Druid's routes under /druid/coordinator. The arguments outlive them.
Routes coordinator_routes(Coordinator& coordinator, const Directory& directory);

}  // namespace ogham
