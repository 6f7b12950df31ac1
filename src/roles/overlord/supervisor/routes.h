#pragma once

#include "net/routes.h"
#include "roles/overlord/supervisor/supervisors.h"

namespace ogham {

/// Druid's API under /druid/indexer/v1/supervisor. Both arguments outlive the routes.
void add_supervisor_routes(Routes& routes, Supervisors& supervisors, MetadataStore& metadata);

}  // namespace ogham
