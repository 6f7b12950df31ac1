#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "exec/query_context.h"
#include "exec/scan/id_set.h"
#include "exec/scan/scan_expr.h"
#include "segment/column.h"

namespace ogham {

/// Clears the bits of the rows that fail, in a mask whose bit 0 stands for `first_row` of a
/// segment. That is a multiple of PackedInts::kBlockRows. Thread-safe.
using RowFilter = std::function<void(std::size_t first_row, std::span<std::uint64_t> mask)>;

RowFilter filter_all(std::vector<RowFilter> filters);
/// Each filter sees only the rows that those before it did not pass.
RowFilter filter_any(std::vector<RowFilter> filters);

/// Passes the rows whose bit is `set` in `bits`, which span the segment.
RowFilter filter_bits(std::span<const std::uint64_t> bits, bool set);

RowFilter filter_range(const PackedInts& values, Bounds range, bool outside);
RowFilter filter_ids(const PackedInts& ids, const IdSet& passing);

/// Passes the rows that hold one of `ids`, or with `holding` false the others.
RowFilter filter_by_index(const BitmapIndex& index, IdSet ids, bool holding,
                          std::size_t segment_rows);

/// Passes the rows for which `test` is `truth`.
RowFilter filter_by_evaluating(BoundExpr test, bool truth, const SegmentColumns& columns,
                               const Cancellation& cancellation);

}  // namespace ogham
