#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "vector/nested.h"
#include "vector/type.h"

// Packed values as JSON text.

namespace ogham {

/// The packed value, or what is wrong with the text. Of a repeated key the last counts.
std::expected<std::string, std::string> pack_json(std::string_view text);

/// Compact JSON. `type` is the value's: an array of FLOAT or BOOLEAN is written as such.
void append_json(Nested value, Type type, std::string& out);
std::string to_json(Nested value, Type type = kJsonType);

/// In quotes, and escaped.
void append_json_string(std::string_view text, std::string& out);

}  // namespace ogham
