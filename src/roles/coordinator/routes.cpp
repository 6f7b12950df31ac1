#include "roles/coordinator/routes.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "ingest/task_spec.h"
#include "net/addresses.h"
#include "roles/coordinator/lookup_routes.h"
#include "roles/coordinator/rules_dry_run.h"
#include "roles/coordinator/views.h"
#include "roles/stored_rules.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::value all_rules(const ViewRequest& request) {
  json::object book;
  for (const auto& [datasource, rules] : request.cluster.rules) {
    book[datasource] = json::parse(format_rules(rules));
  }
  return book;
}

json::value rules_of_datasource(const ViewRequest& request) {
  std::vector<Rule> rules;
  const auto append = [&](std::string_view name) {
    const auto found = request.cluster.rules.find(name);
    if (found != request.cluster.rules.end()) rules.append_range(found->second);
  };
  append(request.id);
  if (request.asks_for("full") && request.id != kDefaultRules) append(kDefaultRules);
  return json::parse(format_rules(rules));
}

/// The processes that have each role, under Druid's names for the roles.
std::string cluster_json(const Directory& directory) {
  json::object roles;
  for (const MemberNotice& member : directory.members()) {
    for (const std::string& role : member.roles) {
      json::value& list = roles[role == "middle-manager" ? "middleManager" : role];
      if (list.is_null()) list.emplace_array();
      list.as_array().push_back({{"host", host_of(member.address)},
                                 {"service", "druid/" + role},
                                 {"plaintextPort", port_of(member.address)}});
    }
  }
  return json::serialize(roles);
}

[[noreturn]] void refuse_history(HttpExchange& /*exchange*/, const std::string& /*id*/) {
  fail(ErrorKind::kUnsupported, "Ogham keeps no history of rules or of configuration.");
}

}  // namespace

Routes coordinator_routes(Coordinator& coordinator, const Directory& directory) {
  Routes routes;
  const Views views(routes, coordinator);
  add_datasource_views(views);
  add_loading_views(views);
  add_server_views(views);
  add_lookup_routes(coordinator.epoch(), coordinator.metadata(), directory.notices(), routes);

  routes.add("GET", "/druid/coordinator/v1/rules/history", refuse_history);
  routes.add("GET", "/druid/coordinator/v1/rules/*/history", refuse_history);
  routes.add("GET", "/druid/coordinator/v1/config/history", refuse_history);
  views.add("/rules", all_rules);
  views.add("/rules/*", rules_of_datasource);
  routes.add("POST", "/druid/coordinator/v1/rules/*",
             [&](HttpExchange& exchange, const std::string& datasource) {
               check_datasource_name(datasource);
               const std::vector<Rule> rules = parse_rules(exchange.read_body());
               exchange.set_subject(format_rules(rules));
               coordinator.set_rules(datasource, rules);
               exchange.reply(200, kJsonMedia, "");
             });
  routes.add("POST", "/ogham/v1/rules/*/dry-run",
             [&](HttpExchange& exchange, const std::string& datasource) {
               const std::vector<Rule> rules = parse_rules(exchange.read_body());
               std::string effects;
               coordinator.catch_up();
               coordinator.inspect([&](const ClusterSnapshot& cluster) {
                 effects = dry_run_rules(cluster, datasource, rules);
               });
               exchange.reply(200, kJsonMedia, effects);
             });

  views.add("/config", [](const ViewRequest& request) {
    return json::parse(format_dynamic_config(request.cluster.config));
  });
  routes.add("POST", "/druid/coordinator/v1/config", [&](HttpExchange& exchange, const auto&) {
    coordinator.configure(exchange.read_body());
    exchange.reply(200, kJsonMedia, "");
  });

  routes.add("GET", "/druid/coordinator/v1/cluster", [&](HttpExchange& exchange, const auto&) {
    exchange.reply(200, kJsonMedia, cluster_json(directory));
  });
  return routes;
}

}  // namespace ogham
