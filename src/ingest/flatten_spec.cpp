#include <algorithm>
#include <utility>

#include "formats/json_field.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

JsonSelector select_keys(const std::vector<std::string>& keys) {
  return {.start = {.steps = {keys.begin(), keys.end()}}};
}

FlattenSpec::Field parse_field(const JsonField& given) {
  const std::string name = (given.is_text() ? given : given["name"]).text();
  const std::string type = given.is_text() ? "root" : given["type"].text();
  if (type == "root") return {name, select_keys({name})};
  if (type == "path") return {name, given["expr"].parsed(JsonSelector::parse_json_path)};
  if (type == "jq") return {name, given["expr"].parsed(JsonSelector::parse_jq)};
  if (type != "tree") given["type"].unsupported("root, path, tree or jq");
  const std::vector<std::string> nodes = given["nodes"].texts();
  if (nodes.empty()) given["nodes"].invalid("must list at least one key");
  return {name, select_keys(nodes)};
}

}  // namespace

std::shared_ptr<const FlattenSpec> parse_flatten_spec(const JsonField& given) {
  if (given.is_null()) return nullptr;
  FlattenSpec spec = {.discovers_fields = given["useFieldDiscovery"].flag_or(true)};
  for (const JsonField& item : given["fields"].items()) {
    FlattenSpec::Field field = parse_field(item);
    if (spec.has_field(field.name)) item.invalid("has the name of an earlier field");
    spec.fields.push_back(std::move(field));
  }
  return std::make_shared<const FlattenSpec>(std::move(spec));
}

}  // namespace ogham
