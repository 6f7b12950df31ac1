#include "plan/split.h"

#include <algorithm>
#include <utility>

#include "base/intervals.h"
#include "plan/literal_range.h"

namespace ogham {
namespace {

using Intervals = std::vector<Interval>;  // Ascending and apart.

/// Writes expressions over a projection in terms of the columns below it. Stacked projections that
/// each use a column twice would double at every level, so it gives up past some growth.
class Inliner {
 public:
  explicit Inliner(std::span<const Expr> columns) : columns_(columns) {}

  bool gave_up() const { return growth_ > kGrowthMax; }

  void rewrite(Expr& expr) {
    if (gave_up()) return;
    if (expr.is_column()) {
      expr = columns_[expr.column];
      growth_ += count_nodes(expr) - 1;
    } else {
      rewrite(expr.args);
    }
  }

  void rewrite(std::vector<Expr>& exprs) {
    for (Expr& expr : exprs) rewrite(expr);
  }

 private:
  static constexpr std::size_t kGrowthMax = 1500;

  std::span<const Expr> columns_;
  std::size_t growth_ = 0;
};

Intervals intersect(const Intervals& a, const Intervals& b) {
  Intervals common;
  for (auto left = a.begin(), right = b.begin(); left != a.end() && right != b.end();) {
    if (left->overlaps(*right)) common.push_back(left->intersect(*right));
    ++(left->end < right->end ? left : right);
  }
  return common;
}

Interval interval_of(LongRange range) {
  return {.start = std::max(range.low, kEternity.start),
          .end = std::min(range.high, kEternity.end - 1) + 1};
}

/// The times at which `condition` can be TRUE.
Intervals possible_times(const Expr& condition, std::span<const Field> columns) {
  if (condition.is_literal() && condition.value != Value(std::int64_t{1})) return {};
  if (condition.is_call(functions::kAnd)) {
    Intervals times = {kEternity};
    for (const Expr& arg : condition.args) times = intersect(times, possible_times(arg, columns));
    return times;
  }
  Intervals parts;
  if (condition.is_call(functions::kOr)) {
    for (const Expr& arg : condition.args) parts.append_range(possible_times(arg, columns));
    return join_intervals(std::move(parts));
  }

  const bool tests_time = !condition.args.empty() && condition.args[0].is_column() &&
                          columns[condition.args[0].column].name == kTimeColumn;
  if (!tests_time) return {kEternity};
  if (condition.is_call(functions::kIn)) {
    for (const Expr& item : std::span(condition.args).subspan(1)) {
      const auto time = std::get<std::int64_t>(item.value);
      parts.push_back(interval_of({.low = time, .high = time}));
    }
    return join_intervals(std::move(parts));
  }
  const std::optional<LongRange> range = range_passing(condition);
  return join_intervals({range ? interval_of(*range) : kEternity});
}

Fragment scan_everything(const ScanStep& scan, const std::vector<Field>& fields) {
  RowsOutput output;
  for (std::size_t column = 0; column < fields.size(); ++column) {
    output.columns.push_back(make_column(column, fields[column].type));
  }
  return {.datasource = scan.datasource,
          .intervals = {kEternity},
          .columns = fields,
          .filter = make_conjunction({}),
          .output = std::move(output)};
}

void add_filter(Expr condition, Fragment& fragment) {
  fragment.intervals = intersect(fragment.intervals, possible_times(condition, fragment.columns));
  std::vector<Expr> conditions = split_conjunction(std::move(fragment.filter));
  conditions.append_range(split_conjunction(std::move(condition)));
  fragment.filter = make_conjunction(std::move(conditions));
}

}  // namespace

std::optional<Fragment> fuse_scan(const Plan& plan) {
  if (const auto* scan = std::get_if<ScanStep>(&plan.step)) {
    if (scan->is_system) return std::nullopt;
    return scan_everything(*scan, plan.fields);
  }
  const auto* filter = std::get_if<FilterStep>(&plan.step);
  const auto* project = std::get_if<ProjectStep>(&plan.step);
  if (filter == nullptr && project == nullptr) return std::nullopt;
  std::optional<Fragment> fragment = fuse_scan(plan.inputs[0]);
  if (!fragment) return std::nullopt;

  std::vector<Expr>& columns = std::get<RowsOutput>(fragment->output).columns;
  std::vector<Expr> exprs = filter != nullptr ? std::vector{filter->condition} : project->columns;
  Inliner inliner(columns);
  inliner.rewrite(exprs);
  if (inliner.gave_up()) return std::nullopt;
  if (filter != nullptr) {
    add_filter(std::move(exprs[0]), *fragment);
  } else {
    columns = std::move(exprs);
  }
  return fragment;
}

std::optional<Fragment> fuse_aggregate(const Plan& input, const AggregateStep& aggregate) {
  std::optional<Fragment> fragment = fuse_scan(input);
  if (!fragment) return std::nullopt;
  AggregateStep fused = aggregate;
  Inliner inliner(std::get<RowsOutput>(fragment->output).columns);
  for_each_expression(fused, [&](Expr& expr) { inliner.rewrite(expr); });
  if (inliner.gave_up()) return std::nullopt;
  fragment->output = std::move(fused);
  return fragment;
}

}  // namespace ogham
