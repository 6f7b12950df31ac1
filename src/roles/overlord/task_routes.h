#pragma once

#include "backends/metadata/metadata_store.h"
#include "net/routes.h"
#include "roles/overlord/overlord.h"
#include "roles/uploads.h"

namespace ogham {

/// Druid's task API under /druid/indexer, and /ogham/v1/uploads. The arguments outlive the routes.
Routes overlord_routes(Overlord& overlord, MetadataStore& metadata, Uploads& uploads);

}  // namespace ogham
