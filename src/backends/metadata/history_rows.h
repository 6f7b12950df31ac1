#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "backends/metadata/history_store.h"

// The statements on ogham_history. Each needs a transaction.

namespace ogham {

/// Completes the entry from `segments`, which are of one datasource. Adds none if there are none.
void add_to_history(SqlConnection& sql, const HistoryEntry& entry,
                    std::span<const SegmentRecord> segments);

/// The latest first.
std::vector<HistoryEntry> select_history(SqlConnection& sql, std::string_view datasource);

}  // namespace ogham
