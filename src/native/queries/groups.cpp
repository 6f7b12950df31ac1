#include "native/queries/groups.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "expr/conversion.h"
#include "native/post_aggregator.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

using Subtotals = std::vector<std::vector<std::uint32_t>>;

bool is_grouping(const JsonField& aggregator) {
  return aggregator["type"].text() == "grouping";
}

/// The place of a dimension that is given by its output's name or by its column's.
std::uint32_t find_dimension(const JsonField& name, const std::vector<JsonField>& dimensions) {
  for (const std::string_view key : {"outputName", "dimension"}) {
    for (std::uint32_t place = 0; place < dimensions.size(); ++place) {
      JsonField spec = dimensions[place];
      while (spec.is_object() && !spec["delegate"].is_null()) spec = spec["delegate"];
      if ((spec.is_text() ? spec : spec[key]).text_or("") == name.text()) return place;
    }
  }
  name.reject("one of the query's dimensions");
}

/// A bit for each of its dimensions, which is set where the subtotal leaves that out.
Expr bind_grouping(const JsonField& aggregator, const JsonField& query, const Subtotals& subtotals,
                   const Expr& subtotal) {
  constexpr std::size_t kBitsMax = 63;
  const std::vector<JsonField> names = aggregator["groupings"].items();
  if (names.empty() || names.size() > kBitsMax) {
    aggregator["groupings"].reject("a list of 1 to 63 dimensions");
  }
  std::vector<std::int64_t> bits(subtotals.size());
  for (const JsonField& name : names) {
    const std::uint32_t place = find_dimension(name, query["dimensions"].items());
    for (std::size_t i = 0; i < bits.size(); ++i) {
      bits[i] = (bits[i] * 2) + (std::ranges::contains(subtotals[i], place) ? 0 : 1);
    }
  }
  if (bits.empty()) return make_long(0);
  std::vector<Expr> choices(bits.size());
  std::ranges::transform(bits, choices.begin(), make_long);
  return call("array_offset", array_literal(std::move(choices), kLongType), subtotal);
}

Expr value_without_rows(const AggregateCall& call) {
  const std::unique_ptr<Accumulator> nothing = make_accumulator(call);
  nothing->resize(1);
  return make_literal(nothing->finish(Rows::range(0, 1)).value_at(0), call.type);
}

}  // namespace

Groups::Groups(const JsonField& query, const Input& input, const TimeBuckets& buckets,
               std::vector<Output> dimensions, const Subtotals& subtotals)
    : planning_(input.planning()),
      time_(make_literal(input.start(), kTimestampType)),
      subtotal_(make_long(0)),
      dimensions_(dimensions.size()),
      scope_{.column = std::bind_front(&Groups::value_named, this),
             .look_up = input.scope().look_up} {
  AggregateStep step;
  if (!buckets.is_all()) {
    step.keys.push_back(buckets.floor(input.time()));
    time_ = make_column(0, kTimestampType);
  }
  const auto first_dimension = static_cast<std::uint32_t>(step.keys.size());
  for (Output& dimension : dimensions) {
    add({.name = dimension.name, .value = make_column(step.keys.size(), dimension.value.type)},
        query);
    step.keys.push_back(std::move(dimension.value));
  }
  for (const std::vector<std::uint32_t>& subtotal : subtotals) {
    std::vector<std::uint32_t>& keys = step.sets.emplace_back(first_dimension, 0);
    for (const std::uint32_t place : subtotal) keys.push_back(first_dimension + place);
  }
  // The optimiser drops this if nothing reads it.
  step.aggregates.push_back(resolve_aggregate("count", {}));
  count_ = make_column(step.keys.size(), kLongType);

  const std::vector<JsonField> aggregators = query["aggregations"].items();
  for (const JsonField& spec : aggregators) {
    add(is_grouping(spec) ? Measure{.name = spec["name"].text()}
                          : bind_aggregator(spec, input.scope(), step),
        spec);
  }
  plan_ = with_aggregate(input.rows(), std::move(step));
  if (!subtotals.empty()) subtotal_ = make_column(plan_.fields.size() - 1, kLongType);
  for (std::size_t i = 0; i < aggregators.size(); ++i) {
    if (!is_grouping(aggregators[i])) continue;
    measures_[dimensions_ + i].value = bind_grouping(aggregators[i], query, subtotals, subtotal_);
  }
  for (const JsonField& spec : query["postAggregations"].items()) {
    add(bind_post_aggregator(spec, measures_, scope_), spec);
  }
}

void Groups::add(Measure measure, const JsonField& spec) {
  constexpr std::size_t kMeasuresMax = 10'000;
  if (measures_.size() == kMeasuresMax) {
    fail(ErrorKind::kResourceLimit, "A query may have at most {} outputs.", kMeasuresMax);
  }
  if (std::ranges::contains(measures_, measure.name, &Measure::name)) {
    spec.invalid(fmt::format("gives a second output the name \"{}\"", measure.name));
  }
  measures_.push_back(std::move(measure));
}

Expr Groups::value_named(std::string_view name) const {
  const auto found = std::ranges::find(measures_, name, &Measure::name);
  if (found == measures_.end() && name == kTimeColumn) return time_;
  if (found == measures_.end()) {
    fail(ErrorKind::kInvalidInput,
         "\"{}\" is not a dimension, an aggregator or an earlier post-aggregator.", name);
  }
  spend_terms(found->value, 1, planning_.terms_left);
  return found->value;
}

const Measure& Groups::measure(const JsonField& name) const {
  const auto found = std::ranges::find(measures_, name.text(), &Measure::name);
  if (found == measures_.end()) name.reject("a dimension, an aggregator or a post-aggregator");
  return *found;
}

void Groups::fill(const std::vector<Millis>& buckets) {
  Vector starts = Vector::flat(kTimestampType, buckets.size());
  std::ranges::copy(buckets, starts.mutable_values<Millis>().begin());
  Plan all = {.step = ValuesStep{{.columns = {std::move(starts)}, .rows = buckets.size()}},
              .fields = {{"bucket", kTimestampType}}};

  const Expr bucket = make_column(plan_.fields.size(), kTimestampType);
  const Expr is_empty = call(functions::kIsNull, count_);
  std::vector<Expr> columns = arguments(call(functions::kCoalesce, time_, bucket));
  for (const AggregateCall& aggregate : std::get<AggregateStep>(plan_.step).aggregates) {
    columns.push_back(make_call(functions::kCase, aggregate.type,
                                arguments(is_empty, value_without_rows(aggregate),
                                          make_column(columns.size(), aggregate.type))));
  }
  std::vector<std::string> names = names_of(plan_.fields);
  // A full join, since rows may have arrived after the buckets were listed.
  const JoinStep join = {.kind = JoinKind::kFull,
                         .condition = make_comparison(Comparison::kEqual, time_, bucket)};
  plan_ = with_projection(make_join(std::move(plan_), std::move(all), join), std::move(columns),
                          std::move(names));
}

std::vector<Output> Groups::outputs(Expr time, bool finalises) const {
  std::vector<Output> outputs = {{std::string(kTimeColumn), std::move(time)}};
  for (const Measure& measure : measures_) {
    outputs.push_back(
        {measure.name, finalises ? measure.value : measure.sketch.value_or(measure.value)});
  }
  return outputs;
}

Expr rank_of(const Measure& measure) {
  if (measure.has_own_comparator) {
    fail(ErrorKind::kUnsupported,
         "Ogham cannot sort by the compare expression of {}. Sort by a post-aggregator instead.",
         measure.name);
  }
  return measure.rank.value_or(measure.value);
}

bool finalises(const JsonField& query, bool fallback) {
  return query["context"]["finalize"].flag_or(fallback);
}

}  // namespace ogham::native
