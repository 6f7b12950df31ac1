#include "roles/stored_rules.h"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/granularity.h"
#include "base/time_text.h"
#include "formats/json_field.h"

namespace ogham {
namespace {

namespace json = boost::json;
using Action = Rule::Action;
using Scope = Rule::Scope;

constexpr std::string_view kSettingKind = "rules";
constexpr std::int64_t kReplicasMax = 1000;

struct RuleType {
  std::string_view name;
  Action action;
  Scope scope;
};

constexpr std::array kTypes = std::to_array<RuleType>({
    {"loadForever", Action::kLoad, Scope::kForever},
    {"loadByInterval", Action::kLoad, Scope::kInterval},
    {"loadByPeriod", Action::kLoad, Scope::kPeriod},
    {"dropForever", Action::kDrop, Scope::kForever},
    {"dropByInterval", Action::kDrop, Scope::kInterval},
    {"dropByPeriod", Action::kDrop, Scope::kPeriod},
    {"dropBeforeByPeriod", Action::kDrop, Scope::kBeforePeriod},
    {"broadcastForever", Action::kBroadcast, Scope::kForever},
    {"broadcastByInterval", Action::kBroadcast, Scope::kInterval},
    {"broadcastByPeriod", Action::kBroadcast, Scope::kPeriod},
});

std::map<std::string, std::uint32_t> parse_replicas(const JsonField& rule) {
  const JsonField tiers = rule["tieredReplicants"];
  std::map<std::string, std::uint32_t> replicas;
  if (tiers.is_null() && rule["useDefaultTierForNull"].flag_or(true)) {
    return default_rule().replicas;
  }
  for (const std::string& tier : tiers.field_names()) {
    const std::int64_t count = tiers[tier].integer(0);
    if (count > kReplicasMax) tiers[tier].reject("at most 1000");
    replicas[tier] = count;
  }
  return replicas;
}

std::string checked_period(const std::string& text) {
  const Millis now = current_time();
  if (Period::parse(text).shift(now, -1) > now) {
    fail(ErrorKind::kInvalidInput, "The period must not be negative.");
  }
  return text;
}

Rule parse_rule(const JsonField& given) {
  const auto* type = std::ranges::find(kTypes, given["type"].text(), &RuleType::name);
  if (type == kTypes.end()) {
    given["type"].unsupported(
        "load, drop or broadcast followed by Forever, ByInterval or ByPeriod, and "
        "dropBeforeByPeriod");
  }
  Rule rule = {.action = type->action, .scope = type->scope};
  if (rule.action == Action::kLoad) rule.replicas = parse_replicas(given);
  if (rule.scope == Scope::kInterval) {
    rule.interval = given["interval"].parsed([](const auto& text) { return parse_interval(text); });
  } else if (rule.scope != Scope::kForever) {
    rule.period = given["period"].parsed(checked_period);
    rule.include_future = given["includeFuture"].flag_or(true);
  }
  return rule;
}

json::object rule_json(const Rule& rule) {
  const auto* type = std::ranges::find_if(kTypes, [&](const RuleType& one) {
    return one.action == rule.action && one.scope == rule.scope;
  });
  json::object object = {{"type", type->name}};
  if (rule.scope == Scope::kInterval) object["interval"] = format_interval(rule.interval);
  if (!rule.period.empty()) object["period"] = rule.period;
  if (rule.scope == Scope::kPeriod) object["includeFuture"] = rule.include_future;
  if (rule.action == Action::kLoad) {
    json::object& tiers = object["tieredReplicants"].emplace_object();
    for (const auto& [tier, count] : rule.replicas) tiers[tier] = count;
    object["useDefaultTierForNull"] = !rule.replicas.empty();
  }
  return object;
}

}  // namespace

std::vector<Rule> parse_rules(std::string_view json) {
  const json::value document = parse_json(json, "The list of rules");
  std::vector<Rule> rules;
  for (const JsonField& item : JsonField(&document, "rules").required().items()) {
    rules.push_back(parse_rule(item));
  }
  return rules;
}

std::string format_rules(std::span<const Rule> rules) {
  json::array list;
  for (const Rule& rule : rules) list.push_back(rule_json(rule));
  return json::serialize(list);
}

RuleBook read_rules(MetadataStore& metadata) {
  RuleBook book = {{std::string(kDefaultRules), {default_rule()}}};
  for (const auto& [datasource, json] : metadata.settings(kSettingKind)) {
    book[datasource] = parse_rules(json);
  }
  return book;
}

void save_rules(MetadataStore& metadata, const Epoch& epoch, std::string_view datasource,
                std::span<const Rule> rules) {
  metadata.save_setting(epoch, kSettingKind, datasource, format_rules(rules));
}

}  // namespace ogham
