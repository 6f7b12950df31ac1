#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/filter.h"
#include "native/ordering.h"
#include "native/queries/groups.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

constexpr std::size_t kSubtotalsMax = 4096;

std::vector<std::vector<std::uint32_t>> read_subtotals(const JsonField& spec,
                                                       const std::vector<Output>& dimensions) {
  std::vector<std::vector<std::uint32_t>> subtotals;
  for (const JsonField& names : spec.items()) {
    std::vector<std::uint32_t>& places = subtotals.emplace_back();
    for (const JsonField& name : names.items()) {
      const auto found = std::ranges::find(dimensions, name.text(), &Output::name);
      if (found == dimensions.end()) name.reject("the outputName of one of the query's dimensions");
      places.push_back(static_cast<std::uint32_t>(found - dimensions.begin()));
    }
    std::ranges::sort(places);
    places.erase(std::ranges::unique(places).begin(), places.end());
  }
  if (subtotals.size() > kSubtotalsMax) {
    fail(ErrorKind::kResourceLimit, "A query may have at most {} subtotals.", kSubtotalsMax);
  }
  return subtotals;
}

/// Unlike filters, these know only TRUE and FALSE.
Expr bind_having(const JsonField& spec, const Groups& groups) {
  const std::string type = spec["type"].text();
  const auto holds = [](Expr condition) { return call(functions::kIsTrue, std::move(condition)); };
  if (type == "filter") return holds(bind_filter(spec["filter"].required(), groups.scope()));
  if (type == "dimSelector") return holds(bind_selector(spec, groups.scope()));
  if (type == "always" || type == "never") return make_boolean(type == "always");
  if (type == "not") return negation(bind_having(spec["havingSpec"].required(), groups));
  if (type == "and" || type == "or") {
    std::vector<Expr> conditions;
    for (const JsonField& part : spec["havingSpecs"].items()) {
      conditions.push_back(bind_having(part, groups));
    }
    return type == "and" ? make_conjunction(std::move(conditions))
                         : disjunction(std::move(conditions));
  }
  if (type != "equalTo" && type != "greaterThan" && type != "lessThan") {
    spec["type"].unsupported("filter, equalTo, greaterThan, lessThan, dimSelector, and, or or not");
  }
  Expr value = groups.scope().column(groups.measure(spec["aggregation"]).name);
  if (type == "equalTo" && spec["value"].is_null())
    return call(functions::kIsNull, std::move(value));
  spec["value"].number();
  const Comparison inequality = type == "lessThan" ? Comparison::kLess : Comparison::kGreater;
  return holds(compare(type == "equalTo" ? Comparison::kEqual : inequality, std::move(value),
                       number_literal(spec["value"].scalar_text())));
}

Order bind_order(const JsonField& column, const Groups& groups) {
  const bool is_name = column.required().is_text();
  const Measure& measure = groups.measure(is_name ? column : column["dimension"]);
  const bool descending = !is_name && read_descending(column["direction"]);
  if (!groups.is_dimension(measure)) return {rank_of(measure), descending};
  const Ordering ordering =
      is_name ? Ordering::kLexicographic : read_ordering(column["dimensionOrder"]);
  return {sort_key(measure.value, ordering), descending};
}

/// Groups come in order of subtotal, time and dimensions, except as a limit spec says otherwise.
std::vector<Order> order_of(const JsonField& query, const Groups& groups) {
  const std::vector<JsonField> columns = query["limitSpec"]["columns"].items();
  const bool time_comes_last = query["context"]["sortByDimsFirst"].flag_or(false);
  std::vector<Order> order;
  if (columns.empty()) order.push_back({groups.subtotal()});
  if (!time_comes_last) order.push_back({groups.time()});
  for (const JsonField& column : columns) order.push_back(bind_order(column, groups));
  if (!columns.empty())
    order.append_range(std::vector<Order>{{groups.time()}, {groups.subtotal()}});
  for (const Measure& dimension : groups.dimensions()) order.push_back({dimension.value});
  order.push_back({groups.time()});
  return order;
}

Layout layout_of(const JsonField& query, const TimeBuckets& buckets) {
  using enum Layout::Shape;
  const Layout::Shape arrays = buckets.is_all() ? kBareArrays : kArrays;
  return {.shape = query["context"]["resultAsArray"].flag_or(false) ? arrays : kEvents,
          .zone = buckets.zone};
}

}  // namespace

Result plan_group_by(const JsonField& query, Planning& planning, Reader reader) {
  const Input input(query, planning, Reader::kGroupBy);
  std::vector<Output> dimensions;
  for (const JsonField& spec : query["dimensions"].items()) {
    dimensions.push_back(bind_dimension(spec, input.scope()));
  }
  const auto subtotals = read_subtotals(query["subtotalsSpec"], dimensions);
  Groups groups(query, input, input.buckets(), std::move(dimensions), subtotals);
  if (!query["having"].is_null()) {
    Expr condition = bind_having(query["having"], groups);
    groups.plan() = with_filter(std::move(groups.plan()), std::move(condition));
  }

  const JsonField limit_spec = query["limitSpec"];
  const std::string limit_type = limit_spec["type"].text_or("default");
  if (limit_type != "default" && limit_type != "NoopLimitSpec")
    limit_spec["type"].unsupported("default");
  Arrangement arrangement = {
      .outputs = groups.outputs(groups.time(), finalises(query, reader != Reader::kGroupBy)),
      .order = order_of(query, groups),
      .limit = read_limit(limit_spec)};
  if (!minds_order(reader) && !arrangement.limit.count && arrangement.limit.offset == 0) {
    arrangement.order.clear();
  }
  return {arrange(std::move(groups.plan()), std::move(arrangement)),
          layout_of(query, input.buckets())};
}

}  // namespace ogham::native
