#include "roles/coordinator/lookup_routes.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "backends/metadata/lookup_store.h"
#include "formats/json_field.h"
#include "protocol/lookup_notices.h"
#include "roles/stored_lookups.h"
#include "roles/wait_while.h"

namespace ogham {
namespace {

namespace json = boost::json;

/// The segments of a path that follow config, status or nodeStatus: a tier, then a lookup or a
/// server.
using Names = std::span<const std::string>;

constexpr std::size_t kFirstName = 5;
constexpr std::size_t kNameBytesMax = 255;
constexpr Millis kDeliveryPatienceMillis = 5 * kMillisPerSecond;

LookupRecord checked_record(std::string tier, std::string name, const json::value& spec,
                            std::string path) {
  for (const std::string& text : {tier, name}) {
    if (text.empty() || text.size() > kNameBytesMax) {
      fail(ErrorKind::kInvalidInput, "The name of a lookup or a tier must have 1 to {} bytes.",
           kNameBytesMax);
    }
  }
  const JsonField fields(&spec, std::move(path));
  read_lookup_spec(fields);
  return {.tier = std::move(tier),
          .name = std::move(name),
          .version = fields["version"].is_null() ? "" : fields["version"].scalar_text(),
          .spec_json = json::serialize(spec)};
}

std::vector<LookupRecord> read_all_tiers(const json::value& body) {
  std::vector<LookupRecord> records;
  const JsonField tiers(&body, "");
  for (const std::string& tier : tiers.field_names()) {
    for (const std::string& name : tiers[tier].field_names()) {
      records.push_back(
          checked_record(tier, name, body.at(tier).at(name), fmt::format("{}.{}", tier, name)));
    }
  }
  return records;
}

[[noreturn]] void fail_not_found(Names names) {
  if (names.size() == 1)
    fail(ErrorKind::kNotFound, "There is no tier of lookups \"{}\".", names[0]);
  fail(ErrorKind::kNotFound, R"(The tier of lookups "{}" has no "{}".)", names[0], names[1]);
}

/// The part of a tree of objects to which the names lead.
json::value descend(json::value tree, Names names) {
  json::value* part = &tree;
  for (const std::string& name : names) {
    part = part->as_object().if_contains(name);
    if (part == nullptr) fail_not_found(names);
  }
  return std::move(*part);
}

json::object& object_at(json::object& parent, std::string_view name) {
  return parent.emplace(name, json::object()).first->value().as_object();
}

class LookupDesk {
 public:
  LookupDesk(const Epoch& epoch, MetadataStore& metadata, Notices notices)
      : epoch_(epoch), store_(metadata), notices_(notices) {}

  json::value post(HttpExchange& exchange, Names names) {
    const json::value body = parse_json(exchange.read_body(), "The body");
    const std::vector<LookupRecord> records =
        names.empty() ? read_all_tiers(body)
                      : std::vector{checked_record(names[0], names[1], body, "")};
    if (!records.empty()) deliver(store_.save(epoch_, records));
    return json::object();
  }

  json::value remove(HttpExchange& /*exchange*/, Names names) {
    const std::optional<LookupRevision> revision =
        store_.remove(epoch_, names[0],
                      names.size() > 1 ? std::optional<std::string_view>(names[1]) : std::nullopt);
    if (!revision) fail_not_found(names);
    deliver(*revision);
    return json::object();
  }

  json::value config(HttpExchange& exchange, Names names) {
    if (names.size() == 2) {
      const std::optional<LookupRecord> found = store_.find(names[0], names[1]);
      if (!found) fail_not_found(names);
      return json::parse(found->spec_json);
    }
    const bool wants_all = !names.empty() && names[0] == "all";
    const bool detailed = wants_all || (!names.empty() && flag(exchange, "detailed", false));
    json::object tiers;
    if (flag(exchange, "discover", false)) object_at(tiers, kLookupTier);
    for (const LookupRecord& record : list(detailed)) {
      object_at(tiers, record.tier)[record.name] =
          detailed ? json::parse(record.spec_json) : nullptr;
    }
    json::value part = descend(std::move(tiers), wants_all ? Names() : names);
    if (detailed) return part;
    json::array keys;
    for (const auto& entry : part.as_object()) keys.emplace_back(entry.key());
    return keys;
  }

  json::value status(HttpExchange& exchange, Names names) {
    const std::vector<LookupProgress> brokers = lookup_progress(notices_).list();
    json::object tiers;
    for (const LookupRecord& record : list(false)) {
      json::array pending;
      for (const auto& [address, revision] : brokers) {
        if (record.tier == kLookupTier && revision < record.changed_in)
          pending.emplace_back(address);
      }
      json::object& state = object_at(object_at(tiers, record.tier), record.name);
      state["loaded"] = pending.empty();
      if (flag(exchange, "detailed", false)) state["pendingNodes"] = std::move(pending);
    }
    return descend(std::move(tiers), names);
  }

  json::value node_status(HttpExchange& exchange, Names names) {
    const bool detailed = flag(exchange, "detailed", true);
    const std::vector<LookupRecord> records = list(detailed);
    json::object tiers;
    for (const LookupRecord& record : records) object_at(tiers, record.tier);
    for (const auto& [address, revision] : lookup_progress(notices_).list()) {
      json::object& node = object_at(object_at(tiers, kLookupTier), address);
      node = {{"current", json::object()}, {"toLoad", json::object()}, {"toDrop", json::array()}};
      for (const LookupRecord& record : records) {
        if (record.tier != kLookupTier) continue;
        object_at(node, revision < record.changed_in ? "toLoad" : "current")[record.name] =
            detailed ? json::parse(record.spec_json) : json::value(record.version);
      }
    }
    return descend(std::move(tiers), names);
  }

 private:
  static bool flag(const HttpExchange& exchange, std::string_view name, bool fallback) {
    const std::optional<std::string> given = exchange.query_parameter(name);
    return given ? *given != "false" : fallback;
  }

  std::vector<LookupRecord> list(bool with_specs) {
    return store_.list(with_specs ? std::optional<LookupRevision>(0) : std::nullopt).lookups;
  }

  /// Waits a little for the Brokers, so that a query sent after the reply sees the change.
  void deliver(LookupRevision revision) {
    lookup_changes(notices_).put("coordinator-" + std::to_string(epoch_.number), revision);
    wait_while([&] { return any_lags(revision); }, kDeliveryPatienceMillis);
  }

  bool any_lags(LookupRevision revision) const {
    return std::ranges::any_of(lookup_progress(notices_).list(),
                               [&](const auto& broker) { return broker.revision < revision; });
  }

  Epoch epoch_;
  LookupStore store_;
  Notices notices_;
};

}  // namespace

void add_lookup_routes(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                       Routes& routes) {
  const auto desk = std::make_shared<LookupDesk>(epoch, metadata, notices);
  const auto add = [&](const std::string& method, const std::string& pattern,
                       json::value (LookupDesk::*answer)(HttpExchange&, Names)) {
    const int status = method == "GET" ? 200 : 202;
    routes.add(method, "/druid/coordinator/v1/lookups/" + pattern,
               [=](HttpExchange& exchange, const std::string& /*id*/) {
                 const Names names = Names(exchange.path()).subspan(kFirstName);
                 exchange.reply(status, kJsonMedia,
                                json::serialize(std::invoke(answer, *desk, exchange, names)));
               });
  };
  for (const std::string names : {"", "/*", "/*/*"}) {
    add("GET", "config" + names, &LookupDesk::config);
    add("GET", "status" + names, &LookupDesk::status);
    add("GET", "nodeStatus" + names, &LookupDesk::node_status);
    if (names != "/*") add("POST", "config" + names, &LookupDesk::post);
    if (!names.empty()) add("DELETE", "config" + names, &LookupDesk::remove);
  }
}

}  // namespace ogham
