#pragma once

#include <string>

#include "net/server_access.h"

namespace ogham {

/// Loads generated page views into the server at `url` as any client would, unless it has them
/// already, and prints a query to try.
void run_demo(const std::string& url, const ServerAccess& access);

}  // namespace ogham
