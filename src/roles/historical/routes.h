#pragma once

#include "net/routes.h"

namespace ogham {

/// Druid's routes under /druid/historical.
Routes historical_routes();

}  // namespace ogham
