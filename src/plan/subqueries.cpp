#include "plan/subqueries.h"

#include <utility>

#include "expr/comparison.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "plan/builder.h"
#include "vector/nested.h"

namespace ogham {
namespace {

Expr is_null(Expr value) {
  return make_call(functions::kIsNull, kBooleanType, std::move(value));
}

Expr is_positive(Expr count) {
  return make_comparison(Comparison::kGreater, std::move(count), make_long(0));
}

Expr equal(Expr left, Expr right) {
  return make_call(functions::kEqual, kBooleanType, arguments(std::move(left), std::move(right)));
}

Expr column_of(const Plan& plan, std::size_t column) {
  return make_column(column, plan.fields[column].type);
}

Expr last_column(const Plan& plan, std::size_t from_end = 0) {
  return column_of(plan, plan.fields.size() - 1 - from_end);
}

Value zero_of(Type type) {
  if (type.storage() == Storage::kLong) return std::int64_t{0};
  if (type.storage() == Storage::kDouble) return 0.0;
  std::string bytes;
  if (type.is_nested()) {
    NestedWriter writer(bytes);
    writer.begin_array();
    writer.end();
  }
  return bytes;
}

/// IS NOT DISTINCT FROM, as two equalities that a join can take as keys.
void add_match(const Expr& left, const Expr& right, std::vector<Expr>& conditions) {
  const auto or_zero = [](const Expr& value) {
    return make_call(functions::kCoalesce, value.type,
                     arguments(value, make_literal(zero_of(value.type), value.type)));
  };
  conditions.push_back(equal(is_null(left), is_null(right)));
  conditions.push_back(equal(or_zero(left), or_zero(right)));
}

/// Joins each row with the group whose first keys match `values`, and whose next equal `sought`.
void join_groups(Plan& rows, Plan groups, std::span<const Expr> values,
                 std::span<const Expr> sought = {}) {
  const std::size_t width = rows.fields.size();
  const bool always_matches = values.empty() && sought.empty();
  rows = make_join(std::move(rows), std::move(groups),
                   {.kind = always_matches ? JoinKind::kInner : JoinKind::kLeft});
  std::vector<Expr> conditions;
  for (std::size_t key = 0; key < values.size(); ++key) {
    add_match(values[key], column_of(rows, width + key), conditions);
  }
  for (std::size_t key = 0; key < sought.size(); ++key) {
    conditions.push_back(equal(sought[key], column_of(rows, width + values.size() + key)));
  }
  std::get<JoinStep>(rows.step).condition = make_conjunction(std::move(conditions));
}

/// COUNT(*) for each combination of the outer values.
AggregateStep count_rows(const BoundQuery& subquery) {
  AggregateStep step = {.aggregates = {resolve_aggregate("count", {})}};
  for (std::size_t column = subquery.outputs(); column < subquery.plan.fields.size(); ++column) {
    step.keys.push_back(column_of(subquery.plan, column));
  }
  return step;
}

/// Converts the two as comparing them would.
void make_comparable(Expr& value, Expr& candidate, const TimeZone& zone) {
  if (value.type == kNullType) value = make_cast(std::move(value), candidate.type);
  if (candidate.type == kNullType) candidate = make_cast(std::move(candidate), value.type);
  if (value.type == candidate.type) return;
  const Expr comparison = make_comparison(Comparison::kEqual, make_column(0, value.type),
                                          make_column(1, candidate.type), zone);
  const std::vector<Expr> both = {value, candidate};
  value = substitute(comparison.args[0], both);
  candidate = substitute(comparison.args[1], both);
}

Expr join_found(Plan& rows, std::span<const Expr> values, std::span<const Expr> candidates,
                const BoundQuery& subquery) {
  AggregateStep by_value = count_rows(subquery);
  by_value.keys.append_range(candidates);
  join_groups(rows, with_aggregate(subquery.plan, std::move(by_value)), subquery.correlated,
              values);
  return is_positive(last_column(rows));
}

}  // namespace

Expr join_value(Plan& rows, BoundQuery subquery) {
  AggregateStep step = count_rows(subquery);
  // ANY_VALUE would take a multi-value row apart.
  step.aggregates.push_back(resolve_aggregate(
      "latest_by", {column_of(subquery.plan, 0), make_literal(Millis{0}, kTimestampType)}));
  join_groups(rows, with_aggregate(std::move(subquery.plan), std::move(step)), subquery.correlated);
  return make_call(functions::kOnlyValue, rows.fields.back().type,
                   arguments(last_column(rows), last_column(rows, 1)));
}

Expr join_existence(Plan& rows, BoundQuery subquery) {
  AggregateStep step = count_rows(subquery);
  if (subquery.correlated.empty())
    subquery.plan = with_limit(std::move(subquery.plan), {.count = 1});
  join_groups(rows, with_aggregate(std::move(subquery.plan), std::move(step)), subquery.correlated);
  return is_positive(last_column(rows));
}

Expr join_membership(Plan& rows, Expr value, BoundQuery subquery, bool exact,
                     const TimeZone& zone) {
  Expr candidate = column_of(subquery.plan, 0);
  make_comparable(value, candidate, zone);
  Expr found = join_found(rows, {&value, 1}, {&candidate, 1}, subquery);
  if (!exact) return found;

  // A value that is not found may yet be the same as a NULL.
  AggregateStep totals = count_rows(subquery);
  totals.aggregates.push_back(resolve_aggregate("count", {candidate}));
  join_groups(rows, with_aggregate(std::move(subquery.plan), std::move(totals)),
              subquery.correlated);
  const Expr all = last_column(rows, 1);
  Expr has_null = make_comparison(Comparison::kLess, last_column(rows), all);
  Expr is_unknown = make_conjunction(arguments(
      is_positive(all),
      make_call(functions::kOr, kBooleanType, arguments(is_null(value), std::move(has_null)))));
  return make_call(functions::kCase, kBooleanType,
                   arguments(std::move(found), make_boolean(true), std::move(is_unknown),
                             make_literal({}, kBooleanType), make_boolean(false)));
}

Expr join_row_membership(Plan& rows, std::vector<Expr> values, const BoundQuery& subquery,
                         const TimeZone& zone) {
  std::vector<Expr> candidates = first_columns(subquery.plan, values.size());
  for (std::size_t i = 0; i < values.size(); ++i) make_comparable(values[i], candidates[i], zone);
  return join_found(rows, values, candidates, subquery);
}

Plan with_empty_groups(Plan groups, Plan keys) {
  const std::vector<AggregateCall> calls = std::get<AggregateStep>(groups.step).aggregates;
  std::vector<std::string> names = names_of(groups.fields);
  std::vector<Expr> columns = first_columns(keys, keys.fields.size());
  join_groups(keys, std::move(groups), columns);
  for (std::size_t call = 0; call < calls.size(); ++call) {
    const std::unique_ptr<Accumulator> nothing = make_accumulator(calls[call]);
    nothing->resize(1);
    const Expr value = last_column(keys, calls.size() - 1 - call);
    const Expr of_nothing =
        make_literal(nothing->finish(Rows::range(0, 1)).value_at(0), value.type);
    columns.push_back(make_call(functions::kCoalesce, value.type, arguments(value, of_nothing)));
  }
  return with_projection(std::move(keys), std::move(columns), std::move(names));
}

Plan with_limit_for_each(Plan rows, std::span<const Expr> keys, const SortStep& sort,
                         const LimitStep& limit) {
  WindowStep window = {.partition_keys = static_cast<std::uint32_t>(keys.size()),
                       .calls = {{.call = {.function = "row_number", .type = kLongType}}}};
  for (const Expr& key : keys) window.add_key(key, {});
  for (const SortKey key : sort.keys) window.add_key(column_of(rows, key.column), key);
  rows = with_window(std::move(rows), std::move(window));

  const Expr kept = resolve_call(
      "subtract", arguments(last_column(rows), make_long(static_cast<std::int64_t>(limit.offset))));
  std::vector<Expr> conditions = {is_positive(kept)};
  if (limit.count) {
    conditions.push_back(make_comparison(Comparison::kLessOrEqual, kept,
                                         make_long(static_cast<std::int64_t>(*limit.count))));
  }
  return with_filter(std::move(rows), make_conjunction(std::move(conditions)));
}

}  // namespace ogham
