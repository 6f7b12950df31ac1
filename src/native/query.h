#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "formats/json_field.h"
#include "plan/catalog.h"
#include "plan/plan.h"
#include "timeline/segment_id.h"

namespace ogham::native {

/// What is known of a segment without reading it.
struct SegmentFacts {
  SegmentId id;
  std::uint64_t rows = 0;
  std::shared_ptr<const std::vector<Field>> fields;  // The time, the dimensions, the metrics.
  std::uint32_t metrics = 0;
};

/// Where a native query runs. It sees the same segments throughout.
struct Host {
  const Catalog& catalog;
  /// A query may run several plans, one after the other.
  std::function<std::unique_ptr<BatchStream>(Plan plan)> run;
  /// Those that queries read in any of the intervals, in order of time.
  std::function<std::vector<SegmentFacts>(std::string_view datasource, std::span<const Interval>)>
      segments;
};

/// Runs one of Druid's JSON queries and appends the reply to `text`. It calls `pause` between
/// batches, which may send and clear what there is so far.
void answer(const JsonField& query, const Host& host, std::string& text,
            const std::function<void()>& pause);

}  // namespace ogham::native
