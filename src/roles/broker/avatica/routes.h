#pragma once

#include "net/auth/authenticator.h"
#include "net/routes.h"
#include "roles/broker/broker.h"

namespace ogham {

/// JDBC: Apache Calcite's Avatica protocol, in JSON. The routes must not outlast the Broker.
void add_avatica_routes(Broker& broker, Authenticator& authenticator, Routes& routes);

}  // namespace ogham
