#include "roles/coordinator/settings.h"

#include <algorithm>
#include <limits>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "formats/json_field.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kSettingKind = "coordinator";
constexpr const char* kConfigName = "config";
constexpr const char* kServersName = "servers";

// A queue is one entry of coordination, whose size is limited.
constexpr std::int64_t kQueueLimit = 1000;

std::vector<KnownServer> parse_known_servers(std::string_view text) {
  const json::value document = parse_json(text, "The stored list of servers");
  std::vector<KnownServer> servers;
  for (const JsonField& item : JsonField(&document, kServersName).items()) {
    servers.push_back({.address = item["address"].text(), .tier = item["tier"].text()});
    if (!item["lostAt"].is_null()) servers.back().lost_at = item["lostAt"].integer();
  }
  return servers;
}

}  // namespace

DynamicConfig parse_dynamic_config(std::string_view json, DynamicConfig config) {
  const json::value document = parse_json(json, "The configuration");
  const JsonField given = JsonField(&document, "").required();
  given.refuse({"cloneServers", "killDataSourceWhitelist"});
  config.paused = given["pauseCoordination"].flag_or(config.paused);
  if (const JsonField nodes = given["decommissioningNodes"]; !nodes.is_null()) {
    config.decommissioning = {std::from_range, nodes.texts()};
  }
  // To Druid, 0 means no limit.
  const std::int64_t queue = given["maxSegmentsInNodeLoadingQueue"].integer_or(config.queue_max, 0);
  config.queue_max = queue == 0 ? kQueueLimit : std::min(queue, kQueueLimit);
  config.moves_max =
      std::min<std::int64_t>(given["maxSegmentsToMove"].integer_or(config.moves_max, 0),
                             std::numeric_limits<std::int32_t>::max());
  return config;
}

std::string format_dynamic_config(const DynamicConfig& config) {
  return json::serialize(
      json::object{{"pauseCoordination", config.paused},
                   {"decommissioningNodes", json::value_from(config.decommissioning)},
                   {"maxSegmentsInNodeLoadingQueue", config.queue_max},
                   {"maxSegmentsToMove", config.moves_max}});
}

StoredSettings read_settings(MetadataStore& metadata) {
  StoredSettings settings;
  for (const auto& [name, text] : metadata.settings(kSettingKind)) {
    if (name == kConfigName) settings.config = parse_dynamic_config(text, {});
    if (name == kServersName) settings.servers = parse_known_servers(text);
  }
  return settings;
}

void save_dynamic_config(MetadataStore& metadata, const Epoch& epoch, const DynamicConfig& config) {
  metadata.save_setting(epoch, kSettingKind, kConfigName, format_dynamic_config(config));
}

void save_known_servers(MetadataStore& metadata, const Epoch& epoch,
                        std::span<const KnownServer> servers) {
  json::array list;
  for (const auto& [address, tier, lost_at] : servers) {
    list.push_back({{"address", address}, {"tier", tier}, {"lostAt", json::value_from(lost_at)}});
  }
  metadata.save_setting(epoch, kSettingKind, kServersName, json::serialize(list));
}

}  // namespace ogham
