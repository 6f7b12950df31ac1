#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ogham {

/// `text` made safe to print: control characters and invalid UTF-8 become escapes such as
/// \x1b, so that data cannot drive the terminal.
std::string printable(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

/// "1 row", "39,244 rows".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace ogham
