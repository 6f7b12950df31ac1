#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

struct ExternalColumn {
  std::string name;
  std::string type;  // As Druid's native queries name it.
};

/// The arguments of EXTERN, which are JSON, and the columns after it.
struct ExternalInput {
  std::string source;
  std::string format;
  std::string signature;
  std::vector<ExternalColumn> columns;
};

struct SqlOptions {
  TimeZone time_zone;
  Millis current_time = 0;
  std::span<const Expr> parameters;  // A literal for each question mark.
  TopNUse top_n;
  /// Whether approximate counts yield their sketches, for a table to store.
  bool keeps_sketches = false;
  /// Gives the scan of an EXTERN, which is refused if this is unset.
  std::function<Plan(const ExternalInput&)> scan_external;
};

/// Parses, binds and optimises one statement. Throws kInvalidInput or kUnsupported with the place
/// in the text.
Plan plan_sql(std::string_view text, const Catalog& catalog, const SqlOptions& options);

}  // namespace ogham
