#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/builder.h"
#include "plan/optimiser/passes.h"

namespace ogham {
namespace {

using Places = std::vector<std::uint32_t>;

bool is_inner_join(const Plan& plan) {
  const auto* join = std::get_if<JoinStep>(&plan.step);
  return join != nullptr && join->kind == JoinKind::kInner && join->left_keys.empty();
}

/// Inner joins and the filters on them, seen as a list of tables and one of conditions.
class JoinGraph {
 public:
  explicit JoinGraph(Plan& root) : fields_(root.fields) { add(root); }

  /// These point into the plan.
  std::span<Plan* const> tables() const { return tables_; }

  /// As written, except that a table waits until it has a key with those before it, if any has.
  Places order() const {
    const std::vector<Link> links = find_links();
    std::vector<bool> joined(tables_.size());
    const auto is_joined = [&](std::uint32_t table) -> bool { return joined[table]; };
    Places order;
    while (order.size() < tables_.size()) {
      std::size_t next = tables_.size();
      for (const Link& link : links) {
        if (!joined[link.table] && std::ranges::all_of(link.partners, is_joined)) {
          next = std::min<std::size_t>(next, link.table);
        }
      }
      if (next == tables_.size()) next = std::ranges::find(joined, false) - joined.begin();
      joined[next] = true;
      order.push_back(next);
    }
    return order;
  }

  /// The same rows and columns, joined in `order`. Takes the tables out of the plan.
  Plan rejoin(const Places& order) && {
    Places new_places(fields_.size());
    std::optional<Plan> joined;
    for (const std::uint32_t table : order) {
      Plan& input = *tables_[table];
      std::ranges::iota(std::span(new_places).subspan(first_columns_[table], input.fields.size()),
                        joined ? joined->fields.size() : 0);
      joined = joined ? make_join(std::move(*joined), std::move(input), {}) : std::move(input);
    }
    std::vector<Expr> columns;
    std::vector<std::string> names;
    for (Field& field : fields_) {
      columns.push_back(make_column(new_places[columns.size()], field.type));
      names.push_back(std::move(field.name));
    }
    return with_filter(with_projection(std::move(*joined), std::move(columns), std::move(names)),
                       make_conjunction(std::move(conditions_)));
  }

 private:
  /// An equality that is a key for `table` once all of `partners` are joined.
  struct Link {
    std::uint32_t table = 0;
    Places partners;
  };

  void add(Plan& plan) {
    const std::uint32_t first_column = table_of_column_.size();
    std::optional<Expr> condition;
    if (const auto* filter = std::get_if<FilterStep>(&plan.step)) {
      condition = filter->condition;
    } else if (is_inner_join(plan)) {
      condition = std::get<JoinStep>(plan.step).condition;
    } else {
      table_of_column_.resize(first_column + plan.fields.size(), tables_.size());
      first_columns_.push_back(first_column);
      tables_.push_back(&plan);
      return;
    }
    for (Plan& input : plan.inputs) add(input);
    if (!condition) return;
    renumber(*condition, [=](std::uint32_t column) { return first_column + column; });
    conditions_.append_range(split_conjunction(std::move(*condition)));
  }

  Places tables_read_by(const Expr& expr) const {
    Places read = columns_of(expr);
    for (std::uint32_t& place : read) place = table_of_column_[place];
    read.erase(std::ranges::unique(read).begin(), read.end());
    return read;
  }

  std::vector<Link> find_links() const {
    std::vector<Link> links;
    for (const Expr& condition : conditions_) {
      if (!condition.is_call(functions::kEqual)) continue;
      const Places left = tables_read_by(condition.args[0]);
      const Places right = tables_read_by(condition.args[1]);
      if (left.empty() || right.empty()) continue;
      if (left.size() == 1) links.push_back({.table = left[0], .partners = right});
      if (right.size() == 1) links.push_back({.table = right[0], .partners = left});
    }
    return links;
  }

  std::vector<Field> fields_;
  std::vector<Plan*> tables_;
  Places first_columns_;  // By table.
  Places table_of_column_;
  std::vector<Expr> conditions_;  // Over all the tables' columns, in the order written.
};

}  // namespace

Plan avoid_cross_joins(Plan plan) {
  if (!is_inner_join(plan) && !std::holds_alternative<FilterStep>(plan.step)) {
    for (Plan& input : plan.inputs) input = avoid_cross_joins(std::move(input));
    return plan;
  }
  JoinGraph graph(plan);
  for (Plan* table : graph.tables()) *table = avoid_cross_joins(std::move(*table));
  const Places order = graph.order();
  if (std::ranges::is_sorted(order)) return plan;
  return std::move(graph).rejoin(order);
}

}  // namespace ogham
