#include "roles/coordinator/rules_dry_run.h"

#include <ranges>
#include <utility>
#include <vector>

#include <boost/json.hpp>

#include "base/intervals.h"
#include "base/time_text.h"
#include "roles/coordinator/views.h"

namespace ogham {
namespace {

namespace json = boost::json;

json::object totals_json(std::span<const SegmentRecord* const> segments) {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::vector<Interval> chunks;
  for (const SegmentRecord* segment : segments) {
    rows += segment->rows;
    bytes += segment->size_bytes();
    chunks.push_back(segment->id.interval);
  }
  json::array intervals;
  for (const Interval interval : join_intervals(std::move(chunks))) {
    intervals.emplace_back(format_interval(interval));
  }
  return {{"segments", segments.size()},
          {"rows", rows},
          {"bytes", bytes},
          {"intervals", std::move(intervals)}};
}

}  // namespace

std::string dry_run_rules(const ClusterSnapshot& cluster, const std::string& name,
                          std::span<const Rule> rules) {
  RuleBook book = cluster.rules;
  book[name].assign_range(rules);
  json::array effects;
  for (const auto& [datasource, segments] : cluster.used) {
    if (name != kDefaultRules && name != datasource) continue;
    const RulesInForce in_force(book, datasource, cluster.now);
    std::vector<const SegmentRecord*> dropped;
    std::vector<const SegmentRecord*> unloaded;
    std::vector<const SegmentRecord*> loaded;
    for (const SegmentRecord& segment : segments | std::views::values) {
      if (!segment.file) continue;
      const Rule& rule = in_force.rule_for(segment.id.interval);
      if (rule.action == Rule::Action::kDrop) {
        dropped.push_back(&segment);
      } else if (rule.wants_copies() == segment.cold) {
        (segment.cold ? loaded : unloaded).push_back(&segment);
      }
    }
    if (dropped.empty() && unloaded.empty() && loaded.empty()) continue;
    effects.push_back({{"dataSource", datasource},
                       {"dropped", totals_json(dropped)},
                       {"unloaded", totals_json(unloaded)},
                       {"loaded", totals_json(loaded)}});
  }
  return json::serialize(effects);
}

}  // namespace ogham
