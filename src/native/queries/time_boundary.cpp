#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "native/queries/arrangement.h"
#include "native/queries/data_times.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

struct Boundary {
  std::string name;
  End end;
};

/// One row with a column for each boundary, which is NULL if there are no rows.
Plan find_boundaries(const JsonField& query, const std::vector<Boundary>& boundaries,
                     Planning& planning) {
  const bool is_whole = query["intervals"].is_null();
  const Input input(query, planning, Reader::kOther,
                    is_whole ? std::optional(std::vector{kEternity}) : std::nullopt);
  if (const auto* scan = std::get_if<ScanStep>(&input.rows().step)) {
    std::vector<Field> fields;
    std::vector<Value> times;
    for (const auto& [name, end] : boundaries) {
      const auto time = find_data_time(end, {&scan->datasource, 1}, {&kEternity, 1}, planning.host);
      fields.push_back({name, kTimestampType});
      times.push_back(time ? Value(*time) : Value());
    }
    return make_values(std::move(fields), {times});
  }
  AggregateStep step;
  for (const Boundary& boundary : boundaries) {
    step.aggregates.push_back(
        resolve_aggregate(boundary.end == End::kFirst ? "min" : "max", {input.time()}));
  }
  return with_aggregate(input.rows(), std::move(step));
}

Result plan_boundaries(const JsonField& query, const std::vector<Boundary>& boundaries,
                       Planning& planning) {
  const Expr first = make_column(0, kTimestampType);
  std::vector<Output> outputs = {{std::string(kTimeColumn), first}};
  for (const Boundary& boundary : boundaries) {
    outputs.push_back({boundary.name, make_column(outputs.size() - 1, kTimestampType)});
  }
  Plan found = with_filter(find_boundaries(query, boundaries, planning),
                           negation(call(functions::kIsNull, first)));
  return {arrange(std::move(found), {.outputs = std::move(outputs)}),
          {.shape = Layout::Shape::kTimes}};
}

}  // namespace

Result plan_time_boundary(const JsonField& query, Planning& planning) {
  std::vector<Boundary> boundaries = {{"minTime", End::kFirst}, {"maxTime", End::kLast}};
  if (const std::string bound = query["bound"].text_or(""); !bound.empty()) {
    std::erase_if(boundaries,
                  [&bound](const Boundary& boundary) { return boundary.name != bound; });
  }
  if (boundaries.empty()) query["bound"].reject("minTime or maxTime");
  return plan_boundaries(query, boundaries, planning);
}

Result plan_source_metadata(const JsonField& query, Planning& planning) {
  return plan_boundaries(query, {{"maxIngestedEventTime", End::kLast}}, planning);
}

}  // namespace ogham::native
