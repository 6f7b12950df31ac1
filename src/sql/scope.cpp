#include "sql/scope.h"

#include <algorithm>

#include "sql/errors.h"

namespace ogham {
namespace {

bool is_visible(const Scope::Column& column, const ast::Node& node) {
  return node.qualifier.empty() ? !column.needs_qualifier : column.table == node.qualifier;
}

}  // namespace

std::optional<std::size_t> Scope::find(const ast::Node& name) const {
  if (name.kind == ast::Node::Kind::kColumn) return std::get<std::int64_t>(name.value);
  std::optional<std::size_t> found;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (columns[place].name != name.name || !is_visible(columns[place], name)) continue;
    if (found) {
      fail_at(name.position,
              "More than one column is named \"{}\". Put its table's name and a dot before it.",
              name.name);
    }
    found = place;
  }
  return found;
}

std::size_t Scope::get(const ast::Node& name) const {
  if (const auto found = find(name)) return *found;
  check_qualifier(name);
  std::vector<std::string_view> names;
  for (const Column& column : columns) {
    if (is_visible(column, name)) names.push_back(column.name);
  }
  const std::string nearest = suggestion(name.name, names);
  fail_at(name.position, "There is no column \"{}\".{}", name.name,
          nearest.empty() ? " If it is text, put it in single quotes." : nearest);
}

const Scope::Column* Scope::find_time() const {
  const auto found = std::ranges::find_if(
      columns, [](const Column& column) { return column.name == kTimeColumn && !column.is_outer; });
  return found == columns.end() ? nullptr : &*found;
}

std::vector<ast::Node> Scope::expand(const ast::Node& star) const {
  check_qualifier(star);
  if (columns.empty()) fail_at(star.position, "SELECT * needs a FROM clause.");
  std::vector<ast::Node> nodes;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (columns[place].is_outer || !is_visible(columns[place], star)) continue;
    nodes.push_back(node_of(place, star.position));
  }
  return nodes;
}

ast::Node Scope::node_of(std::size_t place, TextPosition position) const {
  return {.kind = ast::Node::Kind::kColumn,
          .position = position,
          .name = columns[place].name,
          .value = static_cast<std::int64_t>(place)};
}

void Scope::check_qualifier(const ast::Node& node) const {
  if (node.qualifier.empty() || std::ranges::contains(columns, node.qualifier, &Column::table))
    return;
  std::vector<std::string_view> tables;
  for (const Column& column : columns) {
    if (tables.empty() || tables.back() != column.table) tables.push_back(column.table);
  }
  fail_at(node.position, "The FROM clause has no table \"{}\".{}", node.qualifier,
          suggestion(node.qualifier, tables));
}

}  // namespace ogham
