#pragma once

#include "net/routes.h"
#include "roles/broker/broker.h"

namespace ogham {

/// Druid's query API under /druid/v2 and /druid/broker. The Broker outlives the routes.
Routes broker_routes(Broker& broker);

}  // namespace ogham
