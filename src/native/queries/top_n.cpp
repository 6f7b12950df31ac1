#include <string>
#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/ordering.h"
#include "native/queries/data_times.h"
#include "native/queries/groups.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

Ordering ordering_of(const JsonField& metric, const std::string& type) {
  if (type == "alphaNumeric") return Ordering::kAlphanumeric;
  if (type != "dimension" && type != "lexicographic") {
    metric["type"].unsupported("numeric, dimension or inverted");
  }
  return read_ordering(metric["ordering"]);
}

/// The order that a metric spec asks for. Groups up to its previousStop are filtered out.
Order bind_metric(const JsonField& metric, bool inverted, Groups& groups) {
  const std::string type =
      metric.required().is_text() ? "numeric" : metric["type"].text_or("numeric");
  if (type == "inverted") return bind_metric(metric["metric"], !inverted, groups);
  if (type == "numeric") {
    const Measure& measure = groups.measure(metric.is_text() ? metric : metric["metric"]);
    return {.key = rank_of(measure),
            .descending = !inverted,
            .nulls_first = inverted && measure.is_timed};
  }
  const Ordering ordering = ordering_of(metric, type);
  Expr key = sort_key(groups.dimensions()[0].value, ordering);
  if (!metric["previousStop"].is_null()) {
    Expr stop = make_text(metric["previousStop"].scalar_text());
    if (key.type == kStringType) stop = sort_key(std::move(stop), ordering);
    groups.plan() = with_filter(
        std::move(groups.plan()),
        compare(inverted ? Comparison::kLess : Comparison::kGreater, key, std::move(stop)));
  }
  return {.key = std::move(key), .descending = inverted, .nulls_first = true};
}

}  // namespace

Result plan_top_n(const JsonField& query, Planning& planning, Reader reader) {
  Input input(query, planning, Reader::kOther);
  // A groupBy counts these rows as NULL, but Druid's topN does not.
  input.add_filter(has_values_left(query["dimension"], input.scope()));
  const auto threshold = static_cast<std::uint64_t>(query["threshold"].integer(1));
  Groups groups(query, input, input.buckets(), {bind_dimension(query["dimension"], input.scope())});
  Order order = bind_metric(query["metric"], false, groups);
  Expr time = groups.time();
  Layout layout = list_layout(query, input, reader, time);
  return {arrange(std::move(groups.plan()),
                  {.outputs = groups.outputs(std::move(time), finalises(query)),
                   .order = {std::move(order), {groups.dimensions()[0].value}},
                   .limit = {.count = threshold},
                   .limits_each_time = true}),
          std::move(layout)};
}

}  // namespace ogham::native
