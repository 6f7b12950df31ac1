#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "native/aggregator.h"
#include "native/dimension.h"
#include "native/queries/arrangement.h"
#include "native/queries/input.h"

namespace ogham::native {

/// What timeseries, topN and groupBy share: rows grouped by time bucket and by dimensions, with
/// their aggregators and post-aggregators. Its expressions read plan().
class Groups {
 public:
  /// Each of `subtotals` lists places in `dimensions`.
  Groups(const JsonField& query, const Input& input, const TimeBuckets& buckets,
         std::vector<Output> dimensions,
         const std::vector<std::vector<std::uint32_t>>& subtotals = {});
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;

  Plan& plan() { return plan_; }
  /// The start of the group's bucket; that of the query for the granularity `all`.
  const Expr& time() const { return time_; }
  /// How many rows the group has.
  const Expr& count() const { return count_; }
  /// The place of the group's subtotal.
  const Expr& subtotal() const { return subtotal_; }

  std::span<const Measure> dimensions() const { return std::span(measures_).first(dimensions_); }
  /// Throws kInvalidInput if there is none of that name.
  const Measure& measure(const JsonField& name) const;
  bool is_dimension(const Measure& measure) const {
    return &measure < measures_.data() + dimensions_;
  }
  /// Names the measures' values, and the time.
  const Scope& scope() const { return scope_; }

  /// Adds a group without rows for each of these buckets that has none. Only without dimensions.
  void fill(const std::vector<Millis>& buckets);

  /// `time`, then every measure, with sketches as their estimates if `finalises`.
  std::vector<Output> outputs(Expr time, bool finalises) const;

 private:
  void add(Measure measure, const JsonField& spec);
  Expr value_named(std::string_view name) const;

  Planning& planning_;
  Plan plan_;
  Expr time_;
  Expr count_;
  Expr subtotal_;
  std::vector<Measure> measures_;
  std::size_t dimensions_ = 0;
  Scope scope_;
};

/// What sorts groups by an aggregator or a post-aggregator. Throws kUnsupported.
Expr rank_of(const Measure& measure);

/// Whether the query's context leaves sketches to be finalised.
bool finalises(const JsonField& query, bool fallback = true);

}  // namespace ogham::native
