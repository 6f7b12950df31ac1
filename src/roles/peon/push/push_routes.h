#pragma once

#include <cstddef>

#include "net/routes.h"
#include "roles/peon/push/push_host.h"

namespace ogham {

/// All under /ogham/v1/ingest/DATASOURCE. A request for a datasource that is owned elsewhere is
/// redirected. The bodies of pushes take a share of `memory_bytes`.
Routes push_routes(PushHost& host, std::size_t memory_bytes);

}  // namespace ogham
