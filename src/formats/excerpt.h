#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ogham {

constexpr std::size_t kRecordExcerptBytes = 200;

/// The start of some input, fit for a message: short, valid UTF-8, and free of control characters.
std::string excerpt(std::string_view text, std::size_t bytes_max = 60);

bool is_valid_utf8(std::string_view text);

}  // namespace ogham
