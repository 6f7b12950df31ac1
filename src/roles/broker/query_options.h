#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "exec/query_context.h"

namespace ogham {

struct Caller;
class JsonField;

/// How a query is to run, whichever language it came in.
struct QueryOptions {
  std::string id;
  std::shared_ptr<const Caller> caller;   // For the route to set.
  Millis timeout = 5 * kMillisPerMinute;  // 0 for none.
  std::int64_t priority = 0;
  std::optional<std::size_t> memory_bytes;
  IndexUse index_use = IndexUse::kByCost;
  bool use_cache = true;
  bool populate_cache = true;
  bool allow_partial_results = false;
};

/// Reads a query's context, which has its id under `id_key`. Gives it an id if it has none.
QueryOptions read_query_options(const JsonField& context, std::string_view id_key);

}  // namespace ogham
