#pragma once

#include "net/routes.h"
#include "roles/broker/broker.h"

namespace ogham {

/// Druid's GET /druid/v2/datasources and the routes below it. The Broker outlives them.
void add_datasource_routes(Broker& broker, Routes& routes);

}  // namespace ogham
