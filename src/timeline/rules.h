#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace ogham {

constexpr std::string_view kDefaultTier = "_default_tier";
/// The name under which the rules for all datasources are kept.
constexpr std::string_view kDefaultRules = "_default";

/// One of Druid's retention rules. A plain value.
struct Rule {
  enum class Action : std::uint8_t { kLoad, kDrop, kBroadcast };
  enum class Scope : std::uint8_t { kForever, kInterval, kPeriod, kBeforePeriod };

  Action action = Action::kLoad;
  Scope scope = Scope::kForever;
  Interval interval;           // For kInterval.
  std::string period;          // Like P1M, back from now. For kPeriod and kBeforePeriod.
  bool include_future = true;  // For kPeriod.
  std::map<std::string, std::uint32_t> replicas;  // By tier, for kLoad.

  std::uint32_t total_replicas() const;
  bool wants_copies() const { return action == Action::kBroadcast || total_replicas() > 0; }
};

/// Two replicas in the default tier, for ever.
const Rule& default_rule();

/// By datasource, with kDefaultRules among them.
using RuleBook = std::map<std::string, std::vector<Rule>, std::less<>>;

/// A datasource's rules and then the default ones, as they stand at one moment. The book outlives
/// it.
class RulesInForce {
 public:
  RulesInForce(const RuleBook& book, std::string_view datasource, Millis now);

  /// The first rule that applies: one that loads does if it overlaps the chunk, and one that drops
  /// if it holds all of it. If none does, default_rule().
  const Rule& rule_for(Interval chunk) const;

 private:
  struct Timed {
    const Rule* rule = nullptr;
    Interval times;
  };

  std::vector<Timed> rules_;
};

}  // namespace ogham
