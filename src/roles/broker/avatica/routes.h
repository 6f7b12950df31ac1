#pragma once

#include "net/routes.h"
#include "roles/broker/broker.h"

namespace ogham {

/// JDBC: Apache Calcite's Avatica protocol, in JSON. The routes must not outlast the Broker.
void add_avatica_routes(Broker& broker, Routes& routes);

}  // namespace ogham
