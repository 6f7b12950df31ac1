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

/// Picks a segment by the parts of its id, in their order.
constexpr std::string_view kIsSegment =
    "datasource = ? AND chunk_start = ? AND chunk_end = ? AND version = ? AND partition_number = ?";

/// Picks the segments of tasks that failed after publishing, which no query has ever seen.
constexpr std::string_view kIsWithdrawn =
    "EXISTS (SELECT 1 FROM ogham_changes WHERE ogham_changes.id = changed_in"
    " AND kind = 'withdraw')";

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

/// Leaves the unused ones alone, whose last change says since when they have been so.
void update_segments(SqlConnection& sql, std::span<const SegmentId> ids,
                     std::string_view assignments, ChangeId change);

/// Runs a statement whose only question marks are those of kIsSegment, with which it ends.
void run_on_segment(SqlConnection& sql, std::string_view statement_start, const SegmentId& id,
                    const SqlConnection::RowHandler& on_row = {});

/// A partition number above all that the chunk and version of `id` ever had.
std::uint32_t unused_partition(SqlConnection& sql, const SegmentId& id);

/// If a rule has dropped the core of the set of `id` during an append, lets the appended
/// partitions stand alone: the set would never be complete again.
void release_appends(SqlConnection& sql, const SegmentId& id, ChangeId change);

/// The id of the segment's file, or NULL.
SqlValue file_id_of(SqlConnection& sql, const SegmentId& id);

void mark_task_published(SqlConnection& sql, std::string_view task, ChangeId publication,
                         std::string_view report_json);

/// Marks its segments unused, with the second ids that streamed rows have in its new versions.
void withdraw_publication(SqlConnection& sql, ChangeId publication, ChangeId change);

}  // namespace ogham
