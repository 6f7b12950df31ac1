#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/granularity.h"
#include "expr/expr.h"
#include "vector/type.h"

namespace ogham {

/// The type of an `auto` column until it has a value. It widens to any other, and so changes the
/// type of no datasource.
constexpr Type kNarrowestType = kLongType;

/// Marks a metric of rows that are not rolled up any further.
constexpr std::string_view kUnknownCombiner = "unknown";

/// The time, a dimension or a metric.
struct StoredColumn {
  Field field;
  bool indexed = true;
  /// For a metric, the aggregate that joins the values of rows that roll up. Otherwise empty.
  std::string combiner;
  std::vector<Expr> combiner_settings;  // Its constant arguments, such as the size of a sketch.
  /// Whether its type widens to hold whatever values come.
  bool is_auto = false;

  bool is_metric() const { return !combiner.empty(); }
};

/// How rows become segments, wherever they come from.
struct SinkSpec {
  /// kTimeColumn first. Rows are sorted by those that are not metrics, in this order.
  std::vector<StoredColumn> columns;
  Granularity segment_granularity = Granularity::named("day");
  Granularity query_granularity = Granularity::named("none");
  bool rollup = true;
  std::size_t rows_per_segment = 5'000'000;
  /// Holds every row. Chunks end where it does.
  Interval bounds = kEternity;

  bool truncates_times() const { return query_granularity != Granularity::named("none"); }

  /// The times that are stored as one. They never cross a boundary of the segment granularity.
  Interval stored_bucket(Millis time) const {
    return query_granularity.bucket(time).intersect(chunk_of(time));
  }
  Interval chunk_of(Millis time) const {
    return segment_granularity.bucket(time).intersect(bounds);
  }
};

}  // namespace ogham
