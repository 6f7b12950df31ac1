#pragma once

#include <functional>
#include <string_view>

namespace ogham {

/// Tests a whole path against a glob as Java has them: * and ? stop at a slash, ** does not, and
/// there are [a-c], [!a-c] and {one,other}. Throws kInvalidInput.
std::function<bool(std::string_view path)> compile_glob(std::string_view glob);

inline bool has_wildcards(std::string_view glob) {
  return glob.find_first_of("*?[{\\") != std::string_view::npos;
}

}  // namespace ogham
