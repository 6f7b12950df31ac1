#pragma once

#include <cstddef>
#include <string_view>

namespace ogham {

/// Like `text.find(needle)`, but several times faster on the short strings of a dictionary, where
/// memmem spends its time setting up and memchr stops at every slash.
std::size_t find_text(std::string_view text, std::string_view needle);

}  // namespace ogham
