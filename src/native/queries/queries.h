#pragma once

#include <cstddef>
#include <cstdint>

#include "native/query.h"
#include "native/reply.h"
#include "native/values.h"

namespace ogham::native {

/// What a query and its subqueries share while they are planned.
struct Planning {
  const Host& host;
  std::size_t terms_left = kTermsMax;
  int depth = 0;
};

/// Who reads a query's rows.
enum class Reader : std::uint8_t {
  kClient,
  kScan,     // Another query, which keeps their order.
  kGroupBy,  // Takes a groupBy's sketches rather than their estimates, and in any order.
  kOther,    // In any order.
};

inline bool minds_order(Reader reader) {
  return reader == Reader::kClient || reader == Reader::kScan;
}

struct Result {
  Plan plan;  // Not yet optimised.
  Layout layout;
};

/// Any type of query but segmentMetadata.
Result plan_query(const JsonField& query, Planning& planning, Reader reader);

Result plan_group_by(const JsonField& query, Planning& planning, Reader reader);
Result plan_scan(const JsonField& query, Planning& planning, Reader reader);
Result plan_search(const JsonField& query, Planning& planning, Reader reader);
Result plan_source_metadata(const JsonField& query, Planning& planning);
Result plan_time_boundary(const JsonField& query, Planning& planning);
Result plan_timeseries(const JsonField& query, Planning& planning, Reader reader);
Result plan_top_n(const JsonField& query, Planning& planning, Reader reader);

}  // namespace ogham::native
