#include "sql/empty_buckets.h"

#include <utility>

#include "base/error.h"
#include "expr/comparison.h"
#include "expr/conversion.h"
#include "plan/builder.h"

namespace ogham {
namespace {

Plan only_with_rows(Plan total) {
  AggregateStep step = std::get<AggregateStep>(std::move(total.step));
  step.aggregates.push_back(resolve_aggregate("count", {}));
  Expr has_rows = make_comparison(Comparison::kGreater, make_column(total.fields.size(), kLongType),
                                  make_literal(std::int64_t{0}, kLongType));
  Plan counted =
      with_filter(with_aggregate(std::move(total.inputs[0]), std::move(step)), std::move(has_rows));
  std::vector<Expr> columns = first_columns(counted, total.fields.size());
  return with_projection(std::move(counted), std::move(columns), names_of(total.fields));
}

}  // namespace

Plan treat_empty_buckets(Plan query, bool skip) {
  const auto* aggregate = std::get_if<AggregateStep>(&query.step);
  if (aggregate == nullptr) {
    if (query.inputs.size() == 1)
      query.inputs[0] = treat_empty_buckets(std::move(query.inputs[0]), skip);
    return query;
  }
  if (!skip && aggregate->keys.size() == 1 && is_time(aggregate->keys[0].type)) {
    fail(ErrorKind::kUnsupported,
         "context.skipEmptyBuckets = false is not supported when grouping by time. Leave it out.");
  }
  const bool is_total = aggregate->keys.empty() && aggregate->sets.empty();
  return skip && is_total ? only_with_rows(std::move(query)) : std::move(query);
}

}  // namespace ogham
