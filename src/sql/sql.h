#pragma once

#include <span>
#include <string_view>

#include "base/time.h"
#include "base/time_zone.h"
#include "expr/expr.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace ogham {

/// Which orders of a top-N query Druid would run on its topN engine, where NULL sorts differently.
struct TopNUse {
  bool by_aggregate = true;  // useApproximateTopN
  bool by_key = false;       // useLexicographicTopN
};

struct SqlOptions {
  TimeZone time_zone;
  Millis current_time = 0;
  std::span<const Expr> parameters;  // A literal for each question mark.
  TopNUse top_n;
};

/// Parses, binds and optimises one statement. Throws kInvalidInput or kUnsupported with the place
/// in the text.
Plan plan_sql(std::string_view text, const Catalog& catalog, const SqlOptions& options);

}  // namespace ogham
