#include "sql/explain.h"

#include <set>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "plan/builder.h"
#include "plan/step_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::object describe_tree(const Plan& plan, std::set<std::string>& datasources) {
  if (const auto* scan = std::get_if<ScanStep>(&plan.step); scan != nullptr && !scan->is_system) {
    datasources.insert(scan->datasource);
  }
  const auto [name, detail] = describe_step(plan);
  json::object step = {{"operator", name}, {"detail", detail}};
  json::array inputs;
  for (const Plan& input : plan.inputs) inputs.push_back(describe_tree(input, datasources));
  if (!inputs.empty()) step["inputs"] = std::move(inputs);
  return step;
}

}  // namespace

Plan explain(const Plan& query) {
  std::set<std::string> datasources;
  json::object described = {{"query", describe_tree(query, datasources)}};
  json::array signature;
  json::array mappings;
  for (const Field& field : query.fields) {
    signature.push_back(json::object{{"name", field.name}, {"type", field.type.native_name()}});
    mappings.push_back(json::object{{"queryColumn", field.name}, {"outputColumn", field.name}});
  }
  described["signature"] = std::move(signature);
  described["columnMappings"] = std::move(mappings);
  json::array resources;
  for (const std::string& name : datasources) {
    resources.push_back(json::object{{"name", name}, {"type", "DATASOURCE"}});
  }
  json::array plans;
  plans.push_back(std::move(described));
  return make_values(
      {{"PLAN", kStringType}, {"RESOURCES", kStringType}, {"ATTRIBUTES", kStringType}},
      {{json::serialize(plans), json::serialize(resources),
        std::string(R"({"statementType":"SELECT"})")}});
}

}  // namespace ogham
