#pragma once

#include <string>

namespace ogham {

/// A random UUID, as text.
std::string random_id();

}  // namespace ogham
