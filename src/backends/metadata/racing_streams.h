#pragma once

#include <span>

#include "backends/metadata/records.h"
#include "backends/metadata/sql_connection.h"

// Streams take no locks, so a task's publication must make room for the rows that they have added
// while it ran. Each of these needs that transaction, and throws kConflict where chunks do not fit.

namespace ogham {

/// A new chunk of an append would hide one that a stream has since made there. Moves the segment,
/// which is not yet inserted, into that instead.
void join_streams_chunk(SqlConnection& sql, SegmentRecord& segment, Millis task_version);

/// Gives a second id, in the new versions among `segments`, to each streamed segment that was not
/// published by the change `started_in`.
void carry_streamed_rows(SqlConnection& sql, std::span<const SegmentRecord> segments,
                         ChangeId started_in, ChangeId publication);

}  // namespace ogham
