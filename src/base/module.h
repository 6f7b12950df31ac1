#pragma once

#include <string_view>

namespace ogham {

/// A function of a library beside the program, which is loaded now and never unloaded. Another
/// project's library is kept in one if it would slow the start of every process and command. Throws
/// kUnsupported, saying that `feature` needs the library.
void* find_in_module(std::string_view library, const char* function, std::string_view feature);

}  // namespace ogham
