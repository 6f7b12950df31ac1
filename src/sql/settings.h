#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ogham {

class TokenStream;

/// A key of the query's context, from a SET statement before it.
struct SqlSetting {
  std::string name;
  std::variant<std::nullptr_t, bool, std::int64_t, double, std::string> value;
};

/// Those at the start of a request's text, in order. Throws kInvalidInput.
std::vector<SqlSetting> parse_settings(std::string_view text);

/// The same from the next token on.
std::vector<SqlSetting> take_settings(TokenStream& tokens);

}  // namespace ogham
