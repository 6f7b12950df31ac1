#include <map>
#include <optional>
#include <string>
#include <utility>

#include <boost/json.hpp>

#include "base/error.h"
#include "formats/json_field.h"
#include "ingest/task_spec.h"
#include "net/auth/caller.h"
#include "roles/overlord/compactor.h"
#include "roles/overlord/task_routes.h"

// Druid has each of these twice: on the Coordinator, and more lately on the Overlord.

namespace ogham {
namespace {

namespace json = boost::json;

template <typename Value>
Value entry_of(std::map<std::string, Value> entries, const std::string& datasource,
               std::string_view what) {
  const auto found = entries.find(datasource);
  if (found == entries.end()) {
    fail(ErrorKind::kNotFound, "Datasource {} has no compaction {}.", datasource, what);
  }
  return std::move(found->second);
}

json::object limits_json(Compactor& compactor) {
  const Compactor::SlotLimits limits = compactor.slot_limits();
  return {{"compactionTaskSlotRatio", limits.ratio}, {"maxCompactionTaskSlots", limits.max}};
}

json::array configs_json(Compactor& compactor) {
  json::array list;
  for (const auto& [datasource, config] : compactor.configs()) {
    list.push_back(parse_json(config, "A compaction config"));
  }
  return list;
}

json::object statuses_json(Compactor& compactor, const std::optional<std::string>& only) {
  json::array list;
  if (only) {
    list.push_back(entry_of(compactor.statuses(), *only, "status"));
  } else {
    for (auto& [datasource, status] : compactor.statuses()) list.push_back(std::move(status));
  }
  return {{"latestStatus", std::move(list)}};
}

void limit_slots(Compactor& compactor, const JsonField& ratio, const JsonField& max) {
  Compactor::SlotLimits limits = compactor.slot_limits();
  if (!ratio.is_null()) limits.ratio = ratio.number();
  const bool is_a_share = limits.ratio >= 0 && limits.ratio <= 1;
  if (!is_a_share) ratio.reject("from 0 to 1");
  limits.max = max.integer_or(limits.max, 0);
  compactor.limit_slots(limits);
}

void add_config_routes(Routes& routes, Compactor& compactor, const std::string& pattern) {
  routes.add("GET", pattern, [&](HttpExchange& exchange, const std::string& datasource) {
    exchange.reply(200, kJsonMedia, entry_of(compactor.configs(), datasource, "config"));
  });
  routes.add("DELETE", pattern, [&](HttpExchange& exchange, const std::string& datasource) {
    entry_of(compactor.configs(), datasource, "config");
    compactor.configure(datasource, std::nullopt);
    reply_json(exchange, json::object{{"success", true}});
  });
}

}  // namespace

void add_compaction_routes(Routes& routes, Compactor& compactor) {
  const std::string old_config = "/druid/coordinator/v1/config/compaction";
  const std::string old_root = "/druid/coordinator/v1/compaction/";
  const std::string root = "/druid/indexer/v1/compaction/";
  const auto show = [&routes](const std::string& pattern, auto view) {
    routes.add("GET", pattern, [view](HttpExchange& exchange, const std::string& id) {
      reply_json(exchange, view(exchange.query_parameter("dataSource"), id));
    });
  };

  const auto configure = [&](HttpExchange& exchange, const std::string& in_path) {
    const std::string body = exchange.read_body();
    const json::value config = parse_json(body, "The compaction config");
    const JsonField name = JsonField(&config, "")["dataSource"];
    if (!in_path.empty() && name.text() != in_path) name.reject("the datasource of the path");
    check_datasource_name(name.text());
    exchange.caller()->check_write(name.text());
    exchange.set_subject(json::serialize(config));
    compactor.configure(name.text(), body);
    reply_json(exchange, json::object{{"success", true}});
  };
  routes.add("POST", old_config, configure);
  routes.add("POST", root + "config/datasources/*", configure);
  add_config_routes(routes, compactor, old_config + "/*");
  add_config_routes(routes, compactor, root + "config/datasources/*");
  const auto all_configs = [&](const auto&, const auto&) {
    json::object all = limits_json(compactor);
    all["compactionConfigs"] = configs_json(compactor);
    return all;
  };
  show(old_config, all_configs);
  show(root + "config/datasources", all_configs);

  show(root + "config/cluster", [&](const auto&, const auto&) { return limits_json(compactor); });
  routes.add("POST", root + "config/cluster", [&](HttpExchange& exchange, const std::string&) {
    const json::value body = parse_json(exchange.read_body(), "The body");
    const JsonField given(&body, "");
    limit_slots(compactor, given["compactionTaskSlotRatio"], given["maxCompactionTaskSlots"]);
    reply_json(exchange, json::object{{"success", true}});
  });
  routes.add("POST", old_config + "/taskslots", [&](HttpExchange& exchange, const std::string&) {
    const json::value query =
        json::object{{"ratio", json::value_from(exchange.query_parameter("ratio"))},
                     {"max", json::value_from(exchange.query_parameter("max"))}};
    const JsonField given(&query, "");
    limit_slots(compactor, given["ratio"], given["max"]);
    reply_json(exchange, json::object{{"success", true}});
  });

  const auto statuses = [&](const auto& only, const auto&) {
    return statuses_json(compactor, only);
  };
  show(old_root + "status", statuses);
  show(root + "status/datasources", statuses);
  show(root + "status/datasources/*", [&](const auto&, const std::string& datasource) {
    return entry_of(compactor.statuses(), datasource, "status");
  });
  show(old_root + "progress", [&](const std::optional<std::string>& datasource, const auto&) {
    if (!datasource) fail(ErrorKind::kInvalidInput, "The parameter dataSource is missing.");
    const json::object status = entry_of(compactor.statuses(), *datasource, "status");
    return json::object{{"remainingSegmentSize", status.at("bytesAwaitingCompaction")}};
  });
}

}  // namespace ogham
