#include "native/queries/column_analysis.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "native/times.h"
#include "native/values.h"
#include "plan/builder.h"
#include "plan/optimiser.h"

namespace ogham::native {
namespace {

enum class Fact : std::uint8_t {
  kRows,
  kNulls,
  kMostValues,
  kDistinct,
  kLeast,
  kGreatest,
  kLength
};

std::vector<std::pair<Fact, AggregateCall>> questions_about(const Expr& column, Analyses wanted) {
  AggregateCall nulls = resolve_aggregate("count", {});
  nulls.filter = call(functions::kIsNull, column);
  std::vector<std::pair<Fact, AggregateCall>> questions = {{Fact::kNulls, nulls}};
  const auto ask = [&](Fact fact, std::string_view function, Expr value, bool distinct = false) {
    questions.emplace_back(fact, resolve_aggregate(function, {std::move(value)}, distinct));
  };
  if (column.type != kStringType) {
    if (wanted.size && column.type.is_scalar()) ask(Fact::kRows, "count", column);
    return questions;
  }
  ask(Fact::kMostValues, "max", call("array_length", as_array(column)));
  if (wanted.cardinality) ask(Fact::kDistinct, "count", column, true);
  if (wanted.extremes) ask(Fact::kLeast, "min", column);
  if (wanted.extremes) ask(Fact::kGreatest, "max", column);
  if (wanted.size) ask(Fact::kLength, "sum", call("length", column));
  return questions;
}

void note(Fact fact, const Value& answer, ColumnAnalysis& column) {
  if (const auto* text = std::get_if<std::string>(&answer)) {
    (fact == Fact::kLeast ? column.least : column.greatest) = *text;
  }
  const auto* number = std::get_if<std::int64_t>(&answer);
  if (number == nullptr) return;
  if (fact == Fact::kNulls) column.has_nulls = *number > 0;
  if (fact == Fact::kMostValues) column.has_multiple_values = *number > 1;
  // Druid gives the size of the dictionary, in which NULL is a value.
  if (fact == Fact::kDistinct) column.cardinality = *number + (column.has_nulls ? 1 : 0);
  if (fact == Fact::kLength) column.size = *number;
  if (fact == Fact::kRows) column.size = *number * std::int64_t{sizeof(double)};
}

}  // namespace

void ColumnAnalysis::merge(const ColumnAnalysis& other) {
  field.type = widen(field.type, other.field.type);
  has_multiple_values |= other.has_multiple_values;
  has_nulls |= other.has_nulls;
  size += other.size;
  cardinality = std::max(cardinality, other.cardinality);
  if (!least || (other.least && other.least < least)) least = other.least;
  greatest = std::max(greatest, other.greatest);
}

TableAnalysis analyse_columns(const std::string& table, std::span<const Interval> intervals,
                              std::span<const Field> fields, Analyses wanted, const Host& host) {
  Plan scan = {.step = ScanStep{.datasource = table},
               .fields = {{std::string(kTimeColumn), kTimestampType}}};
  std::vector<ColumnAnalysis> columns;
  std::vector<std::pair<Fact, std::size_t>> facts;
  AggregateStep step;
  for (const Field& field : fields) {
    if (field.name != kTimeColumn) scan.fields.push_back(field);
    const std::size_t place = field.name == kTimeColumn ? 0 : scan.fields.size() - 1;
    for (auto& [fact, call] : questions_about(make_column(place, field.type), wanted)) {
      facts.emplace_back(fact, columns.size());
      step.aggregates.push_back(std::move(call));
    }
    columns.push_back({.field = field});
  }
  step.aggregates.push_back(resolve_aggregate("count", {}));

  Plan rows = with_filter(std::move(scan), is_within(make_column(0, kTimestampType), intervals));
  const std::unique_ptr<BatchStream> answers =
      host.run(optimise(with_aggregate(std::move(rows), std::move(step))));
  const std::optional<Batch> batch = answers->next();
  if (!batch) fail_internal("an aggregate without keys gave no row");
  for (std::size_t i = 0; i < facts.size(); ++i) {
    note(facts[i].first, batch->columns[i].value_at(0), columns[facts[i].second]);
  }
  const auto count = std::get<std::int64_t>(batch->columns.back().value_at(0));
  return {.rows = static_cast<std::uint64_t>(count), .columns = std::move(columns)};
}

}  // namespace ogham::native
