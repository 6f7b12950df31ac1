#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "native/queries/input.h"

// Druid's results follow where the data is, whatever the filter lets through.

namespace ogham::native {

enum class End : std::uint8_t { kFirst, kLast };

/// The time of the first or the last row in those segments of the tables that overlap the
/// intervals. Only one time chunk is asked, and it reads no more than that row.
std::optional<Millis> find_data_time(End end, std::span<const std::string> tables,
                                     std::span<const Interval> intervals, const Host& host);

/// The starts of the query's buckets from its first row of data to its last. For the granularity
/// `all` that is one time, at which both the query and the data have begun. Throws kResourceLimit.
std::vector<Millis> buckets_with_data(const JsonField& query, const Input& input);

/// The layout of a topN or a search, which has a list for each of those buckets. `time` is that of
/// the query's groups, and is corrected for the granularity `all`.
Layout list_layout(const JsonField& query, const Input& input, Reader reader, Expr& time);

}  // namespace ogham::native
