#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "expr/conversion.h"
#include "native/extraction.h"
#include "native/ordering.h"
#include "native/queries/arrangement.h"
#include "native/queries/data_times.h"
#include "native/queries/datasource.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

constexpr std::int64_t kDefaultLimit = 1000;
constexpr std::size_t kDimensionsMax = 2000;

/// The columns that are not metrics, and that hold text or numbers.
std::vector<Output> all_dimensions(const JsonField& query, const Input& input) {
  std::set<std::string> dimensions;
  std::set<std::string> left_out = {std::string(kTimeColumn)};
  for (const std::string& table : base_tables(query["dataSource"])) {
    for (const SegmentFacts& segment : input.planning().host.segments(table, input.intervals())) {
      const std::span<const Field> fields = *segment.fields;
      for (std::size_t i = 1; i < fields.size(); ++i) {
        (i + segment.metrics < fields.size() ? dimensions : left_out).insert(fields[i].name);
      }
    }
  }
  std::vector<Output> outputs;
  for (const Field& field : input.rows().fields) {
    if (!field.type.is_scalar() ||
        (left_out.contains(field.name) && !dimensions.contains(field.name))) {
      continue;
    }
    outputs.push_back({field.name, input.scope().column(field.name)});
  }
  return outputs;
}

std::vector<Output> searched_dimensions(const JsonField& query, const Input& input) {
  const JsonField listed = query["searchDimensions"];
  std::vector<Output> dimensions;
  for (const JsonField& spec : listed.is_text() ? std::vector{listed} : listed.items()) {
    dimensions.push_back(bind_dimension(spec, input.scope()));
  }
  if (dimensions.empty()) dimensions = all_dimensions(query, input);
  if (dimensions.size() > kDimensionsMax) {
    fail(ErrorKind::kResourceLimit, "A search may read at most {} dimensions.", kDimensionsMax);
  }
  return dimensions;
}

std::vector<Field> hit_fields() {
  return {{std::string(kTimeColumn), kTimestampType},
          {"dimension", kStringType},
          {"value", kStringType},
          {"count", kLongType}};
}

Expr is_hit(const JsonField& search, const Expr& text) {
  if (search.is_text()) return call("icontains_string", text, make_text(search.text()));
  return call(functions::kAnd, bind_search(search, text), negation(call(functions::kIsNull, text)));
}

Plan hits_in(const Output& dimension, const JsonField& search, const Input& input,
             const Expr& time) {
  const Expr text = as_text(dimension.value);
  AggregateStep step = {.keys = {text}, .aggregates = {resolve_aggregate("count", {})}};
  if (!time.is_literal()) step.keys.push_back(time);
  const Expr bucket = time.is_literal() ? time : make_column(1, kTimestampType);
  const Expr count = make_column(step.keys.size(), kLongType);
  const Expr value = make_column(0, kStringType);
  // The first filter can use an index. The second drops the other values of multi-value rows.
  Expr has_hit = search.is_text() ? is_hit(search, text) : bind_search(search, text);
  Plan groups = with_aggregate(with_filter(input.rows(), std::move(has_hit)), std::move(step));
  return with_projection(with_filter(std::move(groups), is_hit(search, value)),
                         {bucket, make_text(dimension.name), value, count}, names_of(hit_fields()));
}

}  // namespace

Result plan_search(const JsonField& query, Planning& planning, Reader reader) {
  const Input input(query, planning, Reader::kOther);
  const auto limit = static_cast<std::uint64_t>(query["limit"].integer_or(kDefaultLimit, 1));
  Expr time = input.buckets().is_all() ? make_literal(input.start(), kTimestampType)
                                       : input.buckets().floor(input.time());
  Layout layout = list_layout(query, input, reader, time);
  std::vector<Plan> parts = {make_values(hit_fields(), {})};
  for (const Output& dimension : searched_dimensions(query, input)) {
    parts.push_back(hits_in(dimension, query["query"], input, time));
  }

  Plan hits = make_union(std::move(parts));
  Arrangement arrangement = {.limit = {.count = limit}, .limits_each_time = true};
  for (const Field& field : hits.fields) {
    arrangement.outputs.push_back(
        {field.name, make_column(arrangement.outputs.size(), field.type)});
  }
  if (time.is_literal()) arrangement.outputs[0].value = time;
  const Expr& value = arrangement.outputs[2].value;
  arrangement.order = {
      {sort_key(value, read_ordering(query["sort"]))}, {arrangement.outputs[1].value}, {value}};
  return {arrange(std::move(hits), std::move(arrangement)), std::move(layout)};
}

}  // namespace ogham::native
