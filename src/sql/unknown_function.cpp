#include "sql/unknown_function.h"

#include <algorithm>
#include <array>

#include "base/text_cursor.h"
#include "expr/aggregate.h"
#include "expr/function.h"
#include "sql/errors.h"

namespace ogham {
namespace {

// How the names of Druid's other functions start.
constexpr auto kUnsupported =
    std::to_array<std::string_view>({"BLOOM_FILTER", "DS_TUPLE_", "SPECTATOR_", "TDIGEST_"});

// Those that the parser or the binder knows, and the registry does not.
constexpr auto kSpecialForms = std::to_array<std::string_view>(
    {"CAST", "EXTRACT", "GROUPING", "NULLIF", "POSITION", "TIMESTAMPADD", "TIMESTAMPDIFF", "TRIM"});

}  // namespace

void fail_unknown_function(const ast::Node& call) {
  if (std::ranges::any_of(kUnsupported,
                          [&call](auto start) { return call.name.starts_with(start); })) {
    refuse(call.position, "the function " + call.name);
  }
  std::vector<std::string> aggregates;
  for (const AggregateFunction& aggregate : aggregate_functions()) {
    aggregates.push_back(ascii_upper(aggregate.name));
  }
  for (const WindowFunction& function : window_functions()) {
    aggregates.push_back(ascii_upper(function.name));
  }
  std::vector<std::string_view> names(aggregates.begin(), aggregates.end());
  names.insert(names.end(), kSpecialForms.begin(), kSpecialForms.end());
  for (const ScalarFunction& function : FunctionRegistry::instance().all()) {
    names.insert(names.end(), function.sql.begin(), function.sql.end());
  }
  fail_at(call.position, "There is no function {}.{}", call.name, suggestion(call.name, names));
}

}  // namespace ogham
