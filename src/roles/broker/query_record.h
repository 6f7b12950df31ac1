#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "backends/event_log.h"
#include "base/error.h"
#include "roles/broker/query_options.h"

namespace ogham {

/// What became of a query.
struct QueryRecord {
  const QueryOptions& options;
  std::string_view text;
  std::uint64_t nanos = 0;  // Of work and of waiting for a turn, but not between JDBC's fetches.
  std::optional<Error> failure;
};

/// Adds it to the metrics, and to the log unless that is null.
void keep_record(const QueryRecord& record, const EventLog* log);

}  // namespace ogham
