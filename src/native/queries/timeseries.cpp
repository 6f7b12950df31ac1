#include <string>
#include <utility>
#include <vector>

#include "native/queries/data_times.h"
#include "native/queries/groups.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

std::vector<Output> outputs_of(const JsonField& query, const Groups& groups, const Expr& time) {
  std::vector<Output> outputs = groups.outputs(time, finalises(query));
  const std::string time_name = query["context"]["timestampResultField"].text_or("");
  if (!time_name.empty()) outputs.insert(outputs.begin() + 1, {time_name, time});
  return outputs;
}

Plan grand_total(const JsonField& query, const Input& input) {
  Groups total(query, input, {}, {});
  return arrange(std::move(total.plan()),
                 {.outputs = outputs_of(query, total, make_literal({}, kTimestampType))});
}

}  // namespace

Result plan_timeseries(const JsonField& query, Planning& planning, Reader reader) {
  const Input input(query, planning, Reader::kOther);
  Groups groups(query, input, input.buckets(), {});
  const bool skips_empty = query["context"]["skipEmptyBuckets"].flag_or(false);
  Expr time = groups.time();
  if (!input.buckets().is_all()) {
    if (!skips_empty) groups.fill(buckets_with_data(query, input));
  } else {
    if (reader == Reader::kClient) {
      for (const Millis start : buckets_with_data(query, input)) time.value = start;
    }
    if (skips_empty) {
      groups.plan() = with_filter(std::move(groups.plan()),
                                  compare(Comparison::kGreater, groups.count(), make_long(0)));
    }
  }

  Plan rows =
      arrange(std::move(groups.plan()), {.outputs = outputs_of(query, groups, time),
                                         .order = {{time, query["descending"].flag_or(false)}},
                                         .limit = {.count = read_limit(query).count}});
  if (query["context"]["grandTotal"].flag_or(false)) {
    std::vector<Plan> parts;
    parts.push_back(std::move(rows));
    parts.push_back(grand_total(query, input));
    rows = make_union(std::move(parts));
  }
  return {std::move(rows), {.shape = Layout::Shape::kResults, .zone = input.buckets().zone}};
}

}  // namespace ogham::native
