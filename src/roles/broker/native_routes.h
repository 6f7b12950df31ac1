#pragma once

#include <memory>

#include "net/routes.h"
#include "net/ticker.h"
#include "roles/broker/broker.h"

namespace ogham {

/// Druid's native JSON queries, and their cancellation. The Broker outlives the routes.
void add_native_routes(Broker& broker, const std::shared_ptr<Ticker>& ticker, Routes& routes);

}  // namespace ogham
