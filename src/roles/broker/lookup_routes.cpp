#include "roles/broker/lookup_routes.h"

#include <functional>
#include <string>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "expr/functions/kernel_tools.h"

namespace ogham {
namespace {

namespace json = boost::json;
using Entry = LookupSet::Entry;

json::value cell(const Entry& entry, std::size_t column, std::size_t row) {
  const Vector& texts = entry.lookup->rows().columns[column];
  return is_null_at(texts, row) ? json::value()
                                : json::value(texts.values<std::string_view>()[row]);
}

json::value column_json(std::size_t column, const Entry& entry) {
  json::array list;
  for (std::size_t row = 0; row < entry.lookup->rows().rows; ++row) {
    list.push_back(cell(entry, column, row));
  }
  return list;
}

json::value map_json(const Entry& entry) {
  json::object map;
  for (std::size_t row = 0; row < entry.lookup->rows().rows; ++row) {
    map[cell(entry, 0, row).as_string()] = cell(entry, 1, row);
  }
  return map;
}

json::value spec_json(const Entry& entry) {
  return {{"version", entry.version},
          {"lookupExtractorFactory", {{"type", "map"}, {"map", map_json(entry)}}}};
}

}  // namespace

void add_lookup_routes(const LookupFollower& lookups, Routes& routes) {
  const auto show = [&](std::string_view pattern, std::function<json::value(const Entry&)> view) {
    routes.add("GET", pattern,
               [&lookups, view = std::move(view)](HttpExchange& exchange, const std::string& name) {
                 const std::shared_ptr<const LookupSet> set = lookups.current();
                 const auto found = set->by_name.find(name);
                 if (found == set->by_name.end()) {
                   fail(ErrorKind::kNotFound, "There is no lookup \"{}\".", name);
                 }
                 exchange.reply(200, kJsonMedia, json::serialize(view(found->second)));
               });
  };
  show("/druid/v1/lookups/introspect/*", map_json);
  show("/druid/v1/lookups/introspect/*/keys", std::bind_front(column_json, 0));
  show("/druid/v1/lookups/introspect/*/values", std::bind_front(column_json, 1));
  show("/druid/listen/v1/lookups/*", spec_json);
  routes.add("GET", "/druid/listen/v1/lookups", [&lookups](HttpExchange& exchange, const auto&) {
    const std::shared_ptr<const LookupSet> set = lookups.current();
    json::object all;
    for (const auto& [name, entry] : set->by_name) all[name] = spec_json(entry);
    exchange.reply(200, kJsonMedia, json::serialize(all));
  });
}

}  // namespace ogham
