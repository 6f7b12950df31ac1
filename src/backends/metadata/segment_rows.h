#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "backends/metadata/records.h"
#include "backends/metadata/sql_connection.h"

// The statements on ogham_segments that the store's transactions share.

namespace ogham {

/// Streams make their chunks at this version, so that they hide nothing, and any task's is higher.
constexpr Millis kStreamVersion = 0;

/// `condition` may also name the columns of ogham_files.
std::vector<SegmentRecord> select_segments(SqlConnection& sql, std::string_view condition,
                                           std::initializer_list<SqlValue> values);

/// The used segments whose chunks overlap `interval`.
std::vector<SegmentRecord> select_overlapping(SqlConnection& sql, std::string_view datasource,
                                              Interval interval);

/// It is used and not cold, whatever the record says.
void insert_segment(SqlConnection& sql, const SegmentRecord& segment, SqlValue file_id,
                    ChangeId change);

void update_segments(SqlConnection& sql, std::span<const SegmentId> ids,
                     std::string_view assignments, ChangeId change);

/// A partition number above all that the chunk and version of `id` ever had.
std::uint32_t unused_partition(SqlConnection& sql, const SegmentId& id);

/// If a rule has dropped the core of the set of `id` during an append, lets the appended
/// partitions stand alone: the set would never be complete again.
void release_appends(SqlConnection& sql, const SegmentId& id, ChangeId change);

/// Marks its segments unused, with the second ids that streamed rows have in its new versions.
void withdraw_publication(SqlConnection& sql, ChangeId publication, ChangeId change);

}  // namespace ogham
