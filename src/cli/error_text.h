#pragma once

#include <string_view>

#include "base/error.h"

namespace ogham {

/// Prints to standard error. If the error has a place in `source`, shows that line with a caret.
void print_error(const Error& error, std::string_view source = {});

}  // namespace ogham
