#pragma once

#include "net/routes.h"

namespace ogham {

/// The web console: its page at / and at /console/{page}, and its files beneath /console/assets.
void add_console_routes(Routes& routes);

}  // namespace ogham
