#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/time.h"
#include "exec/query_context.h"

namespace ogham {

/// How a query is to run, whichever language it came in.
struct QueryOptions {
  std::string id;
  Millis timeout = 5 * kMillisPerMinute;  // 0 for none.
  std::optional<std::size_t> memory_bytes;
  IndexUse index_use = IndexUse::kByCost;
  bool use_cache = true;
  bool populate_cache = true;
  bool allow_partial_results = false;
};

}  // namespace ogham
