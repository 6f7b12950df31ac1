#pragma once

#include <memory>

#include "backends/cache/result_cache.h"
#include "exec/dispatcher.h"
#include "roles/broker/scatter.h"

namespace ogham {

/// How a query may use the cache of results by segment, which outlives it.
struct CacheUse {
  ResultCache* to_read = nullptr;
  ResultCache* to_fill = nullptr;
};

/// Answers a fragment from the selected slices, starting when it is first read. Whenever a server
/// fails, none of its output counts twice:
///
/// - Rows in no stated order stream through. Every replica yields them alike, so another takes
///   over at the row where the first stopped.
/// - Groups and top rows are held until their reply is whole, and dropped if it never is.
std::unique_ptr<Gather> gather(Fragment fragment, TableView::Selection selection,
                               const Reach& reach, CacheUse cache);

}  // namespace ogham
