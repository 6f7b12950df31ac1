#include "backends/metadata/racing_streams.h"

#include <algorithm>
#include <set>
#include <utility>

#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_rows.h"
#include "base/error.h"
#include "base/time_text.h"

namespace ogham {
namespace {

[[noreturn]] void fail_to_fit(const SegmentId& ours, Interval streamed) {
  fail(ErrorKind::kConflict,
       "A stream has added rows to {} in the chunk {}, which does not fit this task's chunk {}. "
       "Nothing was published. Use the stream's segmentGranularity, or stop the stream first.",
       ours.datasource, format_interval(streamed), format_interval(ours.interval));
}

void carry(SqlConnection& sql, SegmentRecord streamed, const SegmentRecord& first,
           ChangeId publication) {
  streamed.id = first.id;
  streamed.id.partition = unused_partition(sql, first.id);
  streamed.core_partitions = first.core_partitions;
  if (streamed.is_pending()) {
    insert_segment(sql, streamed, {}, publication);
    return;
  }
  // It is loaded under its new id before the new version is shown.
  streamed.publication = publication;
  streamed.live.stage = LiveStage::kNone;
  const auto file_id = query_integer(
      sql, "SELECT MAX(file_id) FROM ogham_segments WHERE sequence_id = ? AND slot_number = ?",
      {streamed.live.sequence, streamed.live.slot});
  insert_segment(sql, streamed, file_id.value(), publication);
}

}  // namespace

void join_streams_chunk(SqlConnection& sql, SegmentRecord& segment, Millis task_version) {
  SegmentId& id = segment.id;
  if (segment.core_partitions > 0 || id.version != task_version) return;
  const std::vector<SegmentRecord> streamed = select_segments(
      sql,
      "sequence_id > 0 AND used = 1 AND datasource = ? AND chunk_start < ? AND chunk_end > ?"
      " AND version = ? LIMIT 1",
      {id.datasource, id.interval.end, id.interval.start, kStreamVersion});
  if (streamed.empty()) return;
  const SegmentId& theirs = streamed.front().id;
  if (!theirs.interval.covers(id.interval)) fail_to_fit(id, theirs.interval);
  id = theirs;
  id.partition = unused_partition(sql, theirs);
}

void carry_streamed_rows(SqlConnection& sql, std::span<const SegmentRecord> segments,
                         ChangeId started_in, ChangeId publication) {
  std::vector<const SegmentRecord*> firsts;
  for (const SegmentRecord& segment : segments) {
    if (segment.core_partitions > 0 && segment.id.partition == 0) firsts.push_back(&segment);
  }
  if (firsts.empty()) return;

  std::set<std::pair<SequenceId, std::uint32_t>> seen;  // A slot can have several ids already.
  for (const SegmentRecord& streamed : select_segments(
           sql,
           "sequence_id > 0 AND used = 1 AND datasource = ?"
           " AND (publication = 0 OR publication > ?) ORDER BY sequence_id, slot_number",
           {firsts.front()->id.datasource, started_in})) {
    if (!seen.emplace(streamed.live.sequence, streamed.live.slot).second) continue;
    const Interval rows = select_slots(sql, streamed.live.sequence).at(streamed.live.slot).rows;
    const auto first = std::ranges::find_if(
        firsts, [&](const SegmentRecord* ours) { return ours->id.interval.overlaps(rows); });
    if (first == firsts.end()) continue;
    if (!(*first)->id.interval.covers(rows)) fail_to_fit((*first)->id, rows);
    carry(sql, streamed, **first, publication);
  }
}

}  // namespace ogham
