#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "exec/query_context.h"
#include "exec/scan/condition.h"
#include "exec/scan/id_set.h"
#include "exec/scan/segment_columns.h"

namespace ogham {

/// A Condition in one segment's terms: strings have become ids, and whatever the segment's
/// dictionaries and bounds decide has been decided.
struct SegmentCondition {
  /// Every row passes, or none.
  struct Decided {
    bool passes = false;
  };
  /// Rows that hold one of `ids`, or with `holding` false those that hold none of them.
  struct Ids {
    std::uint32_t column = 0;
    IdSet ids;
    bool holding = true;
  };
  /// Rows whose integer is in `range`, or outside it, and not NULL.
  struct Range {
    std::uint32_t column = 0;
    const PackedInts* values = nullptr;  // The column's integers, or its scaled decimals.
    Bounds range;
    bool outside = false;
  };
  /// Rows whose number is NULL, or is not.
  struct Nulls {
    std::uint32_t column = 0;
    bool wanted = true;
  };
  struct Evaluated {
    const Condition* test = nullptr;
  };
  struct Junction {
    bool needs_all = true;
    std::vector<SegmentCondition> children;  // In the order to run them.
  };

  std::variant<Decided, Ids, Range, Nulls, Evaluated, Junction> form;
  double selectivity = 1;  // The share of rows expected to pass.
};

/// `condition` outlives the result.
SegmentCondition resolve_condition(const Condition& condition, const SegmentColumns& columns,
                                   const QueryContext& context);

/// How many rows hold one of `ids`, a multi-value row counting once for each.
std::uint64_t count_rows(const BitmapIndex& index, const IdSet& ids);

}  // namespace ogham
