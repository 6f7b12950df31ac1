#pragma once

#include "net/routes.h"
#include "roles/broker/lookup_follower.h"

namespace ogham {

/// The routes that show the lookups that a Broker has.
void add_lookup_routes(const LookupFollower& lookups, Routes& routes);

}  // namespace ogham
