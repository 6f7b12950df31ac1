#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "vector/nested.h"

namespace ogham {
namespace {

auto prepare_map(const Expr& call) {
  const auto entries = std::make_shared<std::map<std::string, std::string, std::less<>>>();
  for (const Nested::Member& member : Nested(*setting<std::string>(call, 1)).members()) {
    (*entries)[member.key] = Nested(member.value).as_string();
  }
  return [entries](std::string_view key) -> std::optional<std::string> {
    const auto found = entries->find(key);
    return found == entries->end() ? std::nullopt : std::optional(found->second);
  };
}

}  // namespace

void add_text_map_functions(FunctionRegistry& registry) {
  registry.add({
      .name = "map_text",
      .doc = "What a constant JSON object of texts has for a key; NULL if it lacks the key.",
      .parameters = {{"key"},
                     {.name = "map", .kind = Parameter::Kind::kSetting, .type = kJsonType}},
      .overloads = {prepared(prepare_map)},
  });
}

}  // namespace ogham
