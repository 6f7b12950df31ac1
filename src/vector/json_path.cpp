#include "vector/json_path.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {
namespace {

constexpr std::string_view kStepStarts = ".[";

/// Takes one step off the front of `rest`. Empty if it does not start with one.
std::optional<JsonPath::Step> take_step(std::string_view& rest) {
  const auto take_up_to = [&rest](std::size_t first, std::size_t end, std::size_t closing) {
    const std::string_view taken = rest.substr(first, end - first);
    rest.remove_prefix(end + closing);
    return taken;
  };
  if (rest.starts_with(".[")) rest.remove_prefix(1);
  if (rest.starts_with('.')) {
    const std::size_t end = std::min(rest.find_first_of(kStepStarts, 1), rest.size());
    if (end == 1) return std::nullopt;
    return std::string(take_up_to(1, end, 0));
  }
  if (rest.starts_with("['")) {
    // A key may hold '] itself, so it ends only where the path does or another step starts.
    for (std::size_t end = rest.find("']", 2); end != std::string_view::npos;
         end = rest.find("']", end + 1)) {
      if (end + 2 == rest.size() || kStepStarts.contains(rest[end + 2])) {
        return std::string(take_up_to(2, end, 2));
      }
    }
    return std::nullopt;
  }
  const std::size_t end = rest.find(']');
  if (!rest.starts_with('[') || end == std::string_view::npos) return std::nullopt;
  return parse_long(take_up_to(1, end, 1));
}

Nested element_at(Nested array, std::int64_t index) {
  if (!array.is_array()) return {};
  if (index < 0) index += std::ranges::distance(array);
  for (const Nested item : array) {
    if (index-- == 0) return item;
  }
  return {};
}

}  // namespace

JsonPath JsonPath::parse(std::string_view text) {
  JsonPath path;
  std::string_view rest = text;
  bool is_valid = rest.starts_with('$');
  if (is_valid) rest.remove_prefix(1);
  while (is_valid && !rest.empty() && rest != ".") {
    std::optional<Step> step = take_step(rest);
    is_valid = step.has_value();
    if (step) path.steps.push_back(*std::move(step));
  }
  if (!is_valid) {
    fail(ErrorKind::kInvalidInput,
         "'{}' is not a JSON path. Start with $, and go on with .name, ['name'] or [0].", text);
  }
  return path;
}

std::string JsonPath::to_string() const {
  std::string text = "$";
  for (const Step& step : steps) {
    const auto* key = std::get_if<std::string>(&step);
    if (key == nullptr) {
      text += fmt::format("[{}]", std::get<std::int64_t>(step));
    } else if (key->empty() || key->find_first_of(".[]'\"") != std::string::npos) {
      text += fmt::format("['{}']", *key);
    } else {
      text += '.' + *key;
    }
  }
  return text;
}

Nested JsonPath::find_in(Nested value) const {
  for (const Step& step : steps) {
    const auto* key = std::get_if<std::string>(&step);
    value = key != nullptr ? value.find(*key) : element_at(value, std::get<std::int64_t>(step));
  }
  return value;
}

}  // namespace ogham
