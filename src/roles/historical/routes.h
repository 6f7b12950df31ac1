#pragma once

#include "net/routes.h"

namespace ogham {

/// Druid's routes under /druid/historical.
class Historical;

/// `historical` outlives the routes.
Routes historical_routes(const Historical& historical, const std::string& address);

}  // namespace ogham
