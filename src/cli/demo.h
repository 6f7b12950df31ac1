#pragma once

#include <string>

namespace ogham {

/// Loads generated page views into the server at `url` as any client would, unless it has them
/// already, and prints a query to try.
void run_demo(const std::string& url);

}  // namespace ogham
