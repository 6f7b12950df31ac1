#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ogham {

/// A number as people write it, such as 1.234,5 or 1,234.5, as programs do: 1234.5. Thousands may
/// be set apart by the other of the point and the comma, by a space of any width, or by an
/// apostrophe. Empty if the text is no such number.
std::optional<std::string> plain_number(std::string_view text, char decimal_mark);

}  // namespace ogham
