#pragma once

#include "backends/metadata/metadata_store.h"
#include "net/routes.h"
#include "protocol/notices.h"

namespace ogham {

/// Druid's routes under /druid/coordinator/v1/lookups, for a Coordinator's term.
void add_lookup_routes(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                       Routes& routes);

}  // namespace ogham
