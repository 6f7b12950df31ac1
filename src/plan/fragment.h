#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "plan/plan.h"

namespace ogham {

/// Yields `columns` for the matching rows. With `order`, only the first `limit` in that order;
/// without, any `limit` of them.
struct RowsOutput {
  std::vector<Expr> columns;
  std::vector<SortKey> order;  // Only with a limit.
  std::optional<std::uint64_t> limit;
};

/// The part of a plan that runs where the segments are. A plain value. Its expressions read
/// `columns`, to whose types each segment's are cast.
struct Fragment {
  std::string datasource;
  std::vector<Interval> intervals;  // Ascending and apart. No row outside them passes the filter.
  std::vector<Field> columns;
  Expr filter;

  /// An aggregate yields each group once: its keys, then the aggregates' states.
  std::variant<RowsOutput, AggregateStep> output;
  /// Set by the dispatcher when one server has all the segments: aggregates then yield their
  /// values, unless they are kept apart, and nobody merges them again.
  bool finishes_aggregates = false;
  /// Set by the dispatcher to have each slice's groups on their own, if they are few, for its
  /// cache.
  bool keeps_slices_apart = false;
};

template <typename Visit>
void for_each_expression(AggregateStep& step, const Visit& visit) {
  for (Expr& key : step.keys) visit(key);
  for (AggregateCall& call : step.aggregates) {
    for (Expr& arg : call.args) visit(arg);
    if (call.filter) visit(*call.filter);
  }
}

template <typename Visit>
void for_each_expression(Fragment& fragment, const Visit& visit) {
  visit(fragment.filter);
  if (auto* rows = std::get_if<RowsOutput>(&fragment.output)) {
    for (Expr& column : rows->columns) visit(column);
  } else {
    for_each_expression(std::get<AggregateStep>(fragment.output), visit);
  }
}

/// What running a fragment took, for EXPLAIN ANALYZE. A plain value.
struct FragmentStats {
  std::uint64_t segments_scanned = 0;
  std::uint64_t segments_ruled_out = 0;  // By their dictionaries or bounds, with no row read.
  std::uint64_t rows_in_intervals = 0;
  std::uint64_t rows_matched = 0;
  std::uint64_t partial_groups = 0;          // Handed from the segments to the merge.
  std::vector<std::string> indexed_columns;  // Filtered through a bitmap index in some segment.
  std::vector<std::string> scanned_columns;  // Filtered by reading values in some segment.

  // Summed over threads.
  std::uint64_t filter_nanos = 0;
  std::uint64_t read_nanos = 0;
  std::uint64_t output_nanos = 0;
  std::uint64_t merge_nanos = 0;

  void add(const FragmentStats& other);
};

}  // namespace ogham
