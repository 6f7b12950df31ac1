#include "plan/builder.h"

#include <utility>

#include "vector/vector_builder.h"

namespace ogham {
namespace {

Plan over(Plan input, Plan::Step step, std::vector<Field> fields) {
  Plan plan = {.step = std::move(step), .fields = std::move(fields)};
  plan.inputs.push_back(std::move(input));
  return plan;
}

Plan with_same_fields(Plan input, Plan::Step step) {
  std::vector<Field> fields = input.fields;
  return over(std::move(input), std::move(step), std::move(fields));
}

}  // namespace

Plan make_values(std::vector<Field> fields, const std::vector<std::vector<Value>>& rows) {
  Batch batch = {.rows = rows.size()};
  for (const Field& field : fields) {
    VectorBuilder column(field.type);
    for (const std::vector<Value>& row : rows) column.append_value(row[batch.columns.size()]);
    batch.columns.push_back(column.finish());
  }
  return {.step = ValuesStep{std::move(batch)}, .fields = std::move(fields)};
}

Plan with_filter(Plan input, Expr condition) {
  return with_same_fields(std::move(input), FilterStep{std::move(condition)});
}

Plan with_projection(Plan input, std::vector<Expr> columns, std::vector<std::string> names) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    fields.push_back({.name = std::move(names[i]), .type = columns[i].type});
  }
  return over(std::move(input), ProjectStep{std::move(columns)}, std::move(fields));
}

Plan with_aggregate(Plan input, AggregateStep step) {
  std::vector<Field> fields;
  for (const Expr& key : step.keys) {
    std::string name =
        key.is_column() ? input.fields[key.column].name : "key" + std::to_string(fields.size() + 1);
    fields.push_back({.name = std::move(name), .type = key.type});
  }
  for (const AggregateCall& call : step.aggregates) {
    fields.push_back({.name = call.function, .type = call.type});
  }
  if (!step.sets.empty()) fields.push_back({.name = "set", .type = kLongType});
  return over(std::move(input), std::move(step), std::move(fields));
}

Plan with_sort(Plan input, SortStep step) {
  return with_same_fields(std::move(input), std::move(step));
}

Plan with_limit(Plan input, LimitStep step) {
  return with_same_fields(std::move(input), step);
}

Plan make_join(Plan left, Plan right, JoinStep step) {
  Plan join = with_same_fields(std::move(left), std::move(step));
  join.fields.insert(join.fields.end(), right.fields.begin(), right.fields.end());
  join.inputs.push_back(std::move(right));
  return join;
}

Plan make_union(std::vector<Plan> inputs) {
  std::vector<Field> fields = inputs.front().fields;
  return {.step = UnionStep(), .inputs = std::move(inputs), .fields = std::move(fields)};
}

Plan with_window(Plan input, WindowStep step) {
  std::vector<Field> fields = input.fields;
  for (const WindowCall& window : step.calls) {
    fields.push_back({.name = window.call.function, .type = window.call.type});
  }
  return over(std::move(input), std::move(step), std::move(fields));
}

Plan with_unnest(Plan input, Expr array, std::string name) {
  // Druid gives a row without values one NULL here, although its array is NULL.
  if (array.is_call(functions::kMvToArray)) array = Expr(std::move(array.args[0]));
  if (array.type == kJsonType) array = make_cast(std::move(array), kJsonType.array());
  std::vector<Field> fields = input.fields;
  fields.push_back(
      {.name = std::move(name), .type = array.type.is_array() ? array.type.element() : array.type});
  return over(std::move(input), UnnestStep{std::move(array)}, std::move(fields));
}

std::vector<Expr> first_columns(const Plan& plan, std::size_t count) {
  std::vector<Expr> columns;
  columns.reserve(count);
  for (std::size_t i = 0; i < count; ++i) columns.push_back(make_column(i, plan.fields[i].type));
  return columns;
}

std::vector<std::string> names_of(std::span<const Field> fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

}  // namespace ogham
