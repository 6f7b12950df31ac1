#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "vector/json_path.h"
#include "vector/nested.h"

namespace ogham {

/// Picks a value out of a record, as a field of Druid's flattenSpec does. Immutable.
struct JsonSelector {
  /// Every element or member.
  struct All {};
  /// The value itself, and all that lie within it.
  struct Descendants {};
  /// Bounds count from the end if they are negative.
  struct Slice {
    std::optional<std::int64_t> first;
    std::optional<std::int64_t> end;
  };
  /// The elements in which `path` leads to a value that compares so, or to any value.
  struct Test {
    JsonPath path;
    std::string comparison;  // Empty for the latter.
    std::string constant;    // Packed.
  };
  using Step = std::variant<JsonPath, All, Descendants, Slice, Test>;

  /// Leads to at most one value. A parser follows it without packing what it passes.
  JsonPath start;
  /// With any of these, the result is an array of all that they lead to.
  std::vector<Step> steps;
  std::string function;  // Such as "sum". Empty for none.

  /// Both throw kUnsupported, and say what they take.
  static JsonSelector parse_json_path(std::string_view text);
  static JsonSelector parse_jq(std::string_view text);

  bool is_plain() const { return steps.empty() && function.empty(); }

  /// The packed result, given the value to which `start` leads.
  std::string select(Nested value) const;
};

}  // namespace ogham
