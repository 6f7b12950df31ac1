#pragma once

#include "backends/metadata/metadata_store.h"
#include "net/auth/authenticator.h"
#include "net/routes.h"
#include "protocol/notices.h"

namespace ogham {

/// /ogham/v1/users and /ogham/v1/roles, for one term of an Overlord.
void add_account_routes(Routes& routes, const Epoch& epoch, MetadataStore& metadata,
                        Notices notices, Authenticator& authenticator);

}  // namespace ogham
