#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "plan/plan.h"
#include "sql/expression_binder.h"

namespace ogham {

/// Gathers the keys and aggregates of a SELECT, and then says what its expressions are in terms of
/// them. The nodes outlive it.
class Grouping {
 public:
  Grouping(const Scope& scope, ExpressionBinder keys, ExpressionBinder arguments)
      : scope_(scope), key_binder_(std::move(keys)), argument_binder_(std::move(arguments)) {}

  /// Returns its place among the keys.
  std::uint32_t add_key(const ast::Node& key);
  void add_set(std::vector<std::uint32_t> keys);
  /// All that are within the expression.
  void add_aggregates(const ast::Node& expression);

  const AggregateStep& step() const { return step_; }

  /// What a node stands for once rows are grouped, unless its parts must settle that.
  std::optional<Expr> bind(const ast::Node& node) const;

 private:
  std::optional<std::uint32_t> find_key(const ast::Node& node) const;
  Expr bind_grouping(const ast::Node& call) const;

  const Scope& scope_;
  ExpressionBinder key_binder_;
  ExpressionBinder argument_binder_;
  AggregateStep step_;
  std::vector<std::pair<const ast::Node*, std::uint32_t>> keys_;  // Each with its place.
  std::map<const ast::Node*, std::size_t> aggregates_;
};

bool has_aggregate(const ast::Node& expression);

template <typename T>
std::size_t find_or_add(std::vector<T>& items, T item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(std::move(item));
  return place;
}

}  // namespace ogham
