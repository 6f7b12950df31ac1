#include "timeline/rules.h"

#include "base/granularity.h"

namespace ogham {
namespace {

Interval times_of(const Rule& rule, Millis now) {
  if (rule.scope == Rule::Scope::kForever) return kEternity;
  if (rule.scope == Rule::Scope::kInterval) return rule.interval;
  const Millis start = Period::parse(rule.period).shift(now, -1);
  if (rule.scope == Rule::Scope::kBeforePeriod) return {.start = kEternity.start, .end = start};
  return {.start = start, .end = rule.include_future ? kEternity.end : now};
}

}  // namespace

std::uint32_t Rule::total_replicas() const {
  std::uint32_t total = 0;
  for (const auto& [tier, count] : replicas) total += count;
  return total;
}

const Rule& default_rule() {
  static const Rule kTwoReplicas = {.replicas = {{std::string(kDefaultTier), 2}}};
  return kTwoReplicas;
}

RulesInForce::RulesInForce(const RuleBook& book, std::string_view datasource, Millis now) {
  for (const std::string_view name : {datasource, kDefaultRules}) {
    const auto found = book.find(name);
    if (found == book.end()) continue;
    for (const Rule& rule : found->second) {
      rules_.push_back({.rule = &rule, .times = times_of(rule, now)});
    }
  }
}

const Rule& RulesInForce::rule_for(Interval chunk) const {
  for (const auto& [rule, times] : rules_) {
    const bool drops = rule->action == Rule::Action::kDrop;
    if (drops ? times.covers(chunk) : times.overlaps(chunk)) return *rule;
  }
  return default_rule();
}

}  // namespace ogham
