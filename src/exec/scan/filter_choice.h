#pragma once

#include "exec/query_context.h"
#include "exec/scan/row_filter.h"
#include "exec/scan/segment_condition.h"
#include "plan/fragment.h"

namespace ogham {

/// The cheapest way to apply a condition that is not yet decided: for each test of ids, the bitmap
/// index or a scan. The choices are noted in `stats`. `columns` outlives the filter.
RowFilter choose_filter(const SegmentCondition& condition, const SegmentColumns& columns,
                        const QueryContext& context, FragmentStats& stats);

}  // namespace ogham
