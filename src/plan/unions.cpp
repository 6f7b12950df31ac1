#include "plan/unions.h"

#include <map>
#include <ranges>
#include <utility>

#include "expr/conversion.h"
#include "plan/builder.h"

namespace ogham {

Plan unite(std::vector<Plan> parts, std::size_t distinct_parts, const TimeZone& zone) {
  const std::vector<std::string> names = names_of(parts.front().fields);
  std::vector<std::vector<Expr>> columns(parts.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::vector<Expr> alternatives;
    alternatives.reserve(parts.size());
    for (const Plan& part : parts) {
      alternatives.push_back(make_column(column, part.fields[column].type));
    }
    unify(alternatives, zone);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      columns[part].push_back(std::move(alternatives[part]));
    }
  }
  std::vector<Plan> inputs;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    inputs.push_back(with_projection(std::move(parts[part]), std::move(columns[part]), names));
    if (part + 1 != distinct_parts) continue;
    Plan rows = make_union(std::exchange(inputs, {}));
    AggregateStep distinct = {.keys = first_columns(rows, names.size())};
    inputs.push_back(with_aggregate(std::move(rows), std::move(distinct)));
  }
  return inputs.size() == 1 ? std::move(inputs.front()) : make_union(std::move(inputs));
}

Plan unite_by_name(std::vector<Plan> parts) {
  std::vector<Field> fields;
  std::map<std::string, std::size_t> places;
  for (const Field& field : parts | std::views::transform(&Plan::fields) | std::views::join) {
    const auto [place, is_new] = places.try_emplace(field.name, fields.size());
    if (is_new) fields.push_back(field);
    fields[place->second].type = widen(fields[place->second].type, field.type);
  }
  for (Plan& part : parts) {
    std::vector<Expr> columns;
    columns.reserve(fields.size());
    for (const Field& field : fields) columns.push_back(make_literal({}, field.type));
    for (const auto& [column, field] : std::views::enumerate(part.fields)) {
      Expr& wanted = columns[places.at(field.name)];
      wanted = make_cast(make_column(column, field.type), wanted.type);
    }
    part = with_projection(std::move(part), std::move(columns), names_of(fields));
  }
  return parts.size() == 1 ? std::move(parts.front()) : make_union(std::move(parts));
}

}  // namespace ogham
