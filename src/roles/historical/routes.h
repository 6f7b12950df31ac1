#pragma once

#include "net/routes.h"

namespace ogham {

class Historical;

/// Druid's routes under /druid/historical. `historical` outlives the routes.
Routes historical_routes(const Historical& historical, const std::string& address);

}  // namespace ogham
