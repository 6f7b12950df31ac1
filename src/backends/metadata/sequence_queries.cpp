#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_rows.h"
#include "backends/metadata/stream_store.h"
#include "base/error.h"

namespace ogham {
namespace {

bool share_a_part(const SequenceRecord& a, const SequenceRecord& b) {
  return std::ranges::any_of(a.start | std::views::keys,
                             [&](const std::string& part) { return b.start.contains(part); });
}

void check_start(const SequenceRecord& wanted, const StreamRecord& stream,
                 std::span<const SequenceRecord> unpublished) {
  Positions next = stream.positions;
  for (const SequenceRecord& earlier : unpublished) {
    if (earlier.state == SequenceState::kOpen && share_a_part(earlier, wanted)) {
      fail(ErrorKind::kConflict, "Sequence {} of the stream {} is still open.", earlier.id,
           stream.id);
    }
    for (const auto& [part, position] : earlier.end) next[part] = position;
  }
  for (const auto& [part, position] : wanted.start) {
    const auto found = next.find(part);
    if (found == next.end() || found->second == position) continue;
    fail(ErrorKind::kConflict, "The stream {} goes on from {} in {}, and not from {}.", stream.id,
         found->second, part, position);
  }
}

void check_end(const SequenceRecord& sequence, const Positions& end) {
  const auto follows = [](const auto& first, const auto& last) {
    return first.first == last.first && first.second <= last.second;
  };
  if (std::ranges::equal(sequence.start, end, follows)) return;
  fail(ErrorKind::kInvalidInput, "A sequence that starts at {} cannot end at {}.",
       format_positions(sequence.start), format_positions(end));
}

void check_turn(SqlConnection& sql, const SequenceRecord& sequence) {
  if (sequence.state == SequenceState::kOpen) {
    fail(ErrorKind::kInvalidInput, "Sequence {} cannot be published while it is open.",
         sequence.id);
  }
  for (const SequenceRecord& other : select_unpublished(sql, sequence.stream)) {
    if (other.id >= sequence.id || !share_a_part(other, sequence)) continue;
    fail(ErrorKind::kUnavailable, "Sequence {} of the stream {} must be published first.", other.id,
         sequence.stream);
  }
}

StreamRecord moved_on(StreamRecord stream, const Positions& end, const SequenceOutput& output) {
  for (const auto& [part, position] : end) stream.positions[part] = position;
  if (output.state) stream.state = *output.state;
  stream.counts += output.counts;
  return stream;
}

void drop_pending_segments(SqlConnection& sql, SequenceId id, ChangeId change) {
  sql.run(
      "UPDATE ogham_segments SET used = 0, due = 0, live_stage = 0, changed_in = ?"
      " WHERE sequence_id = ? AND file_id IS NULL",
      {change, id});
}

}  // namespace

SequenceRecord StreamStore::begin_sequence(const Epoch& epoch, const SequenceRecord& wanted) {
  SqlConnection& sql = *store_.sql_;
  SequenceRecord sequence;
  store_.write(epoch, [&] {
    const std::vector<SequenceRecord> same =
        select_sequences(sql, "WHERE stream_id = ? AND lane = ? AND number_in_lane = ?",
                         {wanted.stream, wanted.lane, wanted.number});
    if (!same.empty()) {
      sequence = same.front();
      expect_not_abandoned(sequence);
      return;
    }
    StreamRecord stream = select_stream(sql, wanted.stream);
    check_start(wanted, stream, select_unpublished(sql, stream.id));
    const std::size_t known_parts = stream.positions.size();
    stream.positions.insert_range(wanted.start);
    if (stream.positions.size() > known_parts) update_stream(sql, stream);
    const SequenceId id = store_.advance("sequence");
    sql.run(
        "INSERT INTO ogham_sequences (id, stream_id, lane, number_in_lane, state, start_json,"
        " end_json, pending_columns_json, pending_metric_count, publication)"
        " VALUES (?, ?, ?, ?, ?, ?, '{}', '[]', 0, 0)",
        {id, wanted.stream, wanted.lane, wanted.number, stored(SequenceState::kOpen),
         format_positions(wanted.start)});
    sequence = select_sequence(sql, id);
  });
  return sequence;
}

SequenceRecord StreamStore::close_sequence(const Epoch& epoch, SequenceId id,
                                           const Positions& end) {
  SqlConnection& sql = *store_.sql_;
  SequenceRecord sequence;
  store_.write(epoch, [&] {
    sequence = select_sequence(sql, id);
    expect_not_abandoned(sequence);
    if (sequence.state != SequenceState::kOpen) return;
    check_end(sequence, end);
    sql.run("UPDATE ogham_sequences SET state = ?, end_json = ? WHERE id = ?",
            {stored(SequenceState::kClosed), format_positions(end), id});
    const ChangeId change =
        store_.log_change("close", select_stream_head(sql, sequence.stream).datasource);
    sql.run(
        "UPDATE ogham_segments SET live_stage = ?, changed_in = ?"
        " WHERE sequence_id = ? AND used = 1",
        {stored(LiveStage::kClosed), change, id});
    sequence = select_sequence(sql, id);
  });
  return sequence;
}

SequenceRecord StreamStore::publish_sequence(const Epoch& epoch, SequenceId id,
                                             const SequenceOutput& output) {
  SqlConnection& sql = *store_.sql_;
  SequenceRecord sequence;
  store_.write(epoch, [&] {
    sequence = select_sequence(sql, id);
    expect_not_abandoned(sequence);
    if (sequence.state == SequenceState::kPublished) return;
    check_turn(sql, sequence);
    const StreamRecord stream = moved_on(select_stream(sql, sequence.stream), sequence.end, output);
    update_stream(sql, stream);

    const ChangeId change = store_.log_change("publish", stream.datasource);
    const std::size_t slots = select_slots(sql, id).size();
    for (const SlotFile& slot : output.files) {
      ensure(slot.slot < slots, "a sequence has a file for a slot that it was never given");
      const std::int64_t file_id =
          store_.insert_file({.file = slot.file,
                              .rows = slot.rows,
                              .fields = std::make_shared<const std::vector<Field>>(slot.fields),
                              .metrics = slot.metrics});
      sql.run(
          "UPDATE ogham_segments SET file_id = ?, due = 1, live_stage = ?, published_in = ?,"
          " changed_in = ? WHERE sequence_id = ? AND slot_number = ? AND used = 1",
          {file_id, stored(LiveStage::kPublished), change, change, id, slot.slot});
    }
    drop_pending_segments(sql, id, change);
    sql.run(
        "UPDATE ogham_sequences SET state = ?, publication = ?, pending_columns_json = '[]'"
        " WHERE id = ?",
        {stored(SequenceState::kPublished), change, id});
    sequence = select_sequence(sql, id);
  });
  return sequence;
}

ChangeId StreamStore::abandon_sequence(const Epoch& epoch, SequenceId id) {
  SqlConnection& sql = *store_.sql_;
  ChangeId latest = 0;
  store_.write(epoch, [&] {
    const std::string stream = select_sequence(sql, id).stream;
    std::vector<SequenceRecord> doomed;
    for (SequenceRecord& sequence : select_unpublished(sql, stream)) {
      const auto precedes = [&](const auto& earlier) { return share_a_part(earlier, sequence); };
      if (sequence.id == id || std::ranges::any_of(doomed, precedes)) {
        doomed.push_back(std::move(sequence));
      }
    }
    abandon(doomed, select_stream_head(sql, stream).datasource);
    latest = store_.counter("change");
  });
  return latest;
}

void StreamStore::abandon(std::span<const SequenceRecord> sequences, std::string_view datasource) {
  if (sequences.empty()) return;
  SqlConnection& sql = *store_.sql_;
  const ChangeId change = store_.log_change("abandon", datasource);
  for (const SequenceRecord& sequence : sequences) {
    sql.run("UPDATE ogham_sequences SET state = ? WHERE id = ?",
            {stored(SequenceState::kAbandoned), sequence.id});
    drop_pending_segments(sql, sequence.id, change);
  }
}

SequenceRecord StreamStore::sequence(SequenceId id) {
  SequenceRecord found;
  store_.read([&] { found = select_sequence(*store_.sql_, id); });
  return found;
}

std::vector<SequenceRecord> StreamStore::unpublished_sequences(std::string_view stream) {
  std::vector<SequenceRecord> found;
  store_.read([&] { found = select_unpublished(*store_.sql_, stream); });
  return found;
}

std::vector<std::string> StreamStore::published_keys(SequenceId id) {
  std::vector<SegmentRecord> segments;
  store_.read([&] { segments = select_segments(*store_.sql_, "sequence_id = ?", {id}); });
  std::set<std::string> keys;
  for (const SegmentRecord& segment : segments) {
    if (segment.file) keys.insert(segment.file->key);
  }
  return {keys.begin(), keys.end()};
}

HandOffProgress StreamStore::hand_off_progress(SequenceId id) {
  SqlConnection& sql = *store_.sql_;
  SequenceRecord sequence;
  std::vector<SegmentRecord> segments;
  std::optional<ChangeId> latest;
  store_.read([&] {
    sequence = select_sequence(sql, id);
    segments = select_segments(sql, "sequence_id = ?", {id});
    latest = query_integer(sql, "SELECT MAX(changed_in) FROM ogham_segments WHERE sequence_id = ?",
                           {id});
  });
  expect_not_abandoned(sequence);
  const auto is_live = [](const SegmentRecord& segment) {
    return segment.used && segment.live.stage != LiveStage::kNone;
  };
  if (sequence.state != SequenceState::kPublished || std::ranges::any_of(segments, is_live)) {
    return {};
  }
  std::map<std::uint32_t, std::uint64_t> unloaded;  // By slot, which can have several ids.
  for (const SegmentRecord& segment : segments) {
    if (segment.file) unloaded[segment.live.slot] = segment.rows;
  }
  for (const SegmentRecord& segment : segments) {
    if (segment.used && !segment.cold) unloaded.erase(segment.live.slot);
  }
  return {.since = latest.value_or(0),
          .unloaded_rows =
              std::ranges::fold_left(unloaded | std::views::values, std::uint64_t{0}, std::plus())};
}

}  // namespace ogham
