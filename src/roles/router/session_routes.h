#pragma once

#include "net/auth/authenticator.h"
#include "net/routes.h"

namespace ogham {

/// /ogham/v1/session, by which the console signs in and out.
void add_session_routes(Routes& routes, Authenticator& authenticator);

}  // namespace ogham
