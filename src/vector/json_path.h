#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vector/nested.h"

namespace ogham {

/// A place within JSON, as in $.a['b c'][0].
struct JsonPath {
  /// A key, or an index, which counts from the end if it is negative.
  using Step = std::variant<std::string, std::int64_t>;

  std::vector<Step> steps;

  /// Throws kInvalidInput.
  static JsonPath parse(std::string_view text);
  /// The same for equal paths, and parse() reads it.
  std::string to_string() const;

  /// Null if there is nothing there.
  Nested find_in(Nested value) const;
};

}  // namespace ogham
