#include "ingest/metric_source.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "formats/cell_values.h"
#include "ingest/row_order.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// Puts together a vector whose rows come in any order.
class Scattered {
 public:
  /// Rows that never come have the value `absent`.
  Scattered(Type type, const Value& absent, std::size_t rows) : builder_(type), sources_(rows) {
    builder_.append_value(absent);
  }

  void add(Formula::Places places, const Vector& values) {
    auto next = static_cast<std::uint32_t>(builder_.size());
    for (const std::uint32_t place : places) sources_[place] = next++;
    builder_.append_rows(values);
  }

  Vector finish() { return builder_.finish().take(Rows::list(sources_)); }

 private:
  VectorBuilder builder_;
  std::vector<std::uint32_t> sources_;
};

Formula::OnError flag_failures(const MetricSource& metric, const BlockRows& input) {
  return [&](std::uint32_t place, std::string_view cause) {
    input.block.flag(input.block.rows[input.rows[place]],
                     fmt::format("the row is left out of the metric \"{}\": {}",
                                 excerpt(metric.column.field.name),
                                 excerpt(as_clause(cause), kRecordExcerptBytes)));
  };
}

/// The state that each row makes by itself.
Vector states_of(const StoredColumn& column, const Batch& input) {
  const AggregateCall call = combiner_call(column, input);
  const auto accumulator = make_accumulator(call);
  accumulator->resize(input.rows);
  accumulator->update(GroupIds::each(consecutive_rows(0, input.rows)), arguments_of(call, input));
  return accumulator->finish(Rows::range(0, input.rows));
}

Vector read_input(const MetricSource& metric, const BlockRows& input) {
  const Rows rows = Rows::list(input.rows);
  if (metric.field)
    return read_values(input.block, input.block.find_column(*metric.field), rows,
                       metric.input_type);
  if (!metric.formula) return Vector::constant(kLongType, std::int64_t{1}, rows.size());
  const CellColumn results = {.name = metric.column.field.name,
                              .cells = metric.formula->cells(input, flag_failures(metric, input))};
  return read_values(input.block, &results, rows, metric.input_type);
}

Vector read_times(const std::string& field, const BlockRows& input) {
  if (field != kTimeColumn)
    return read_numbers(input.block, input.block.find_column(field), Rows::list(input.rows),
                        kLongType);
  Vector times = Vector::flat(kLongType, input.times.size());
  std::ranges::copy(input.times, times.mutable_values<Millis>().begin());
  return times;
}

Vector read_unfiltered(const MetricSource& metric, const BlockRows& input) {
  const Type type = metric.column.field.type;
  if (metric.formula && metric.input_type == kNullType) {
    Scattered states(type, {}, input.rows.size());
    const auto take = [&](Formula::Places places, const Vector& values) {
      if (values.type() != kNullType)
        states.add(places, states_of(metric.column, {.columns = {values}, .rows = places.size()}));
    };
    metric.formula->evaluate(input, take, flag_failures(metric, input));
    return states.finish();
  }
  Batch batch = {.columns = {read_input(metric, input)}, .rows = input.rows.size()};
  if (!type.is_state()) return batch.columns[0];
  if (metric.time_field)
    batch.columns.push_back(read_times(*metric.time_field, input).with_type(kTimestampType));
  return states_of(metric.column, batch);
}

Vector read_filtered(const MetricSource& metric, std::span<const Formula> filters,
                     const BlockRows& input) {
  if (filters.empty()) return read_unfiltered(metric, input);
  const std::vector<std::uint32_t> places = filters[0].select(input, flag_failures(metric, input));
  std::vector<std::uint32_t> rows;
  std::vector<Millis> times;
  for (const std::uint32_t place : places) {
    rows.push_back(input.rows[place]);
    times.push_back(input.times[place]);
  }
  const bool is_count = !metric.field && !metric.formula;
  Scattered values(metric.column.field.type, is_count ? Value(std::int64_t{0}) : Value(),
                   input.rows.size());
  if (!places.empty())
    values.add(places, read_filtered(metric, filters.subspan(1),
                                     {.block = input.block, .rows = rows, .times = times}));
  return values.finish();
}

}  // namespace

std::vector<std::string> MetricSource::fields() const {
  std::vector<std::string> fields;
  if (field) fields.push_back(*field);
  if (formula) fields.append_range(formula->fields());
  if (time_field) fields.push_back(*time_field);
  for (const Formula& filter : filters) fields.append_range(filter.fields());
  return fields;
}

Vector MetricSource::read(const BlockRows& input) const {
  return read_filtered(*this, filters, input);
}

}  // namespace ogham
