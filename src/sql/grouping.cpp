#include "sql/grouping.h"

#include "expr/comparison.h"
#include "sql/errors.h"

namespace ogham {
namespace {

using ast::Node;
using Kind = Node::Kind;

constexpr std::size_t kGroupingArgumentsMax = 63;

bool reads_only_outer_columns(const Expr& expr, const Scope& scope) {
  const auto is_outer = [&scope](std::uint32_t field) {
    return std::ranges::any_of(scope.columns, [field](const Scope::Column& column) {
      return column.is_outer && column.field == field;
    });
  };
  const std::vector<std::uint32_t> fields = columns_of(expr);
  return !fields.empty() && std::ranges::all_of(fields, is_outer);
}

}  // namespace

bool has_aggregate(const Node& expression) {
  bool found = is_aggregate_call(expression);
  ast::for_each_part(expression,
                     [&found](const Node& part) { found = found || has_aggregate(part); });
  return found;
}

std::uint32_t Grouping::add_key(const Node& key) {
  return keys_.emplace_back(&key, find_or_add(step_.keys, key_binder_.bind(key))).second;
}

void Grouping::add_set(std::vector<std::uint32_t> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  step_.sets.push_back(std::move(keys));
}

void Grouping::add_aggregates(const Node& expression) {
  if (is_aggregate_call(expression)) {
    AggregateCall call = argument_binder_.bind_aggregate(expression);
    // SQL would have the outer query compute it.
    if (!call.args.empty() && reads_only_outer_columns(call.args[0], scope_)) {
      refuse(expression.position, "an aggregate of the outer query's columns in a subquery");
    }
    aggregates_[&expression] = find_or_add(step_.aggregates, std::move(call));
    return;
  }
  ast::for_each_part(expression, [this](const Node& part) { add_aggregates(part); });
}

std::optional<Expr> Grouping::bind(const Node& node) const {
  if (node.kind == Kind::kLiteral || node.kind == Kind::kParameter) return std::nullopt;
  if (const auto found = aggregates_.find(&node); found != aggregates_.end()) {
    return make_column(step_.keys.size() + found->second, step_.aggregates[found->second].type);
  }
  if (const std::optional<std::uint32_t> place = find_key(node)) {
    const Expr& key = step_.keys[*place];
    return key.is_literal() && step_.sets.empty() ? key : make_column(*place, key.type);
  }
  if (node.kind == Kind::kCall && node.name == "GROUPING") return bind_grouping(node);
  if ((node.kind == Kind::kName || node.kind == Kind::kColumn) && scope_.find(node)) {
    fail_at(node.position,
            "The column \"{}\" is not grouped. Add it to GROUP BY, or put it in an aggregate "
            "such as MAX or ANY_VALUE.",
            node.name);
  }
  return std::nullopt;
}

std::optional<std::uint32_t> Grouping::find_key(const Node& node) const {
  for (const auto& [key, place] : keys_) {
    if (key_binder_.is_same(node, *key)) return place;
  }
  return std::nullopt;
}

// A bit for each argument, the last lowest, which is 1 in the sets that lack it.
Expr Grouping::bind_grouping(const Node& call) const {
  if (call.args.empty() || call.args.size() > kGroupingArgumentsMax) {
    fail_at(call.position, "GROUPING takes 1 to {} arguments.", kGroupingArgumentsMax);
  }
  std::vector<std::int64_t> masks(step_.sets.size());
  for (const Node& arg : call.args) {
    const std::optional<std::uint32_t> place = find_key(arg);
    if (!place) fail_at(arg.position, "GROUPING takes only what is in GROUP BY.");
    for (std::size_t set = 0; set < masks.size(); ++set) {
      masks[set] = (masks[set] * 2) + (std::ranges::contains(step_.sets[set], *place) ? 0 : 1);
    }
  }
  const auto number = [](std::int64_t value) { return make_literal(value, kLongType); };
  const Expr own_set = make_column(step_.keys.size() + step_.aggregates.size(), kLongType);
  std::vector<Expr> arms;
  for (std::int64_t set = 0; set < std::ssize(masks); ++set) {
    if (masks[set] == 0) continue;
    arms.push_back(make_comparison(Comparison::kEqual, own_set, number(set)));
    arms.push_back(number(masks[set]));
  }
  if (arms.empty()) return number(0);
  arms.push_back(number(0));
  return make_call(functions::kCase, kLongType, std::move(arms));
}

}  // namespace ogham
