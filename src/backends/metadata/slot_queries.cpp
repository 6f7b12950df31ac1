#include <algorithm>
#include <map>
#include <ranges>

#include "backends/metadata/columns_json.h"
#include "backends/metadata/segment_rows.h"
#include "backends/metadata/sql_row.h"
#include "backends/metadata/stream_rows.h"
#include "backends/metadata/stream_store.h"
#include "base/error.h"
#include "base/time_text.h"

namespace ogham {
namespace {

struct Columns {
  std::vector<Field> fields;
  std::uint32_t metrics = 0;  // How many of the last fields are not dimensions.
};

Columns widened(Columns known, const Columns& added) {
  std::vector<Field>& fields = known.fields;
  std::map<std::string_view, Type> types;
  for (const Field& field : added.fields) types[field.name] = field.type;
  for (Field& field : fields) {
    if (const auto same = types.extract(field.name)) field.type = widen(field.type, same.mapped());
  }
  for (const auto& [place, field] : std::views::enumerate(added.fields)) {
    if (!types.contains(field.name)) continue;
    const bool is_metric = std::ssize(added.fields) - place <= added.metrics;
    fields.insert(is_metric ? fields.end() : fields.end() - known.metrics, field);
    known.metrics += is_metric ? 1 : 0;
  }
  return known;
}

/// Returns whether they have changed.
bool widen_columns(SqlConnection& sql, SequenceId id, const Columns& added) {
  std::string known_json;
  std::uint32_t known_metrics = 0;
  sql.run("SELECT pending_columns_json, pending_metric_count FROM ogham_sequences WHERE id = ?",
          {id}, [&](auto values) {
            SqlRow row(values);
            known_json = row.bytes();
            known_metrics = row.integer<std::uint32_t>();
          });
  const Columns columns =
      widened({.fields = parse_columns(known_json), .metrics = known_metrics}, added);
  const std::string json = format_columns(columns.fields);
  if (json == known_json) return false;
  sql.run(
      "UPDATE ogham_sequences SET pending_columns_json = ?, pending_metric_count = ? WHERE id = ?",
      {json, columns.metrics, id});
  return true;
}

/// A set that a new segment can join, and the times that it would show there.
struct Home {
  Interval chunk;
  Millis version = kStreamVersion;
  std::uint32_t core_partitions = 0;
  Interval rows;
};

template <std::ranges::range Segments>
Home find_home(Segments&& segments, Millis time, Interval bounds) {
  const std::vector<TimelineEntry> entries(
      std::from_range,
      std::forward<Segments>(segments) | std::views::transform(&SegmentRecord::timeline_entry));
  const Timeline timeline(entries);
  const auto spans = timeline.lookup({.start = time, .end = time + 1});
  if (spans.empty()) {
    const Interval gap = timeline.gap_around(time, bounds);
    return {.chunk = gap, .rows = gap};
  }
  const Timeline::Span& span = spans.front();
  return {.chunk = span.chunk,
          .version = span.version,
          .core_partitions = span.core_partitions,
          .rows = span.interval.intersect(bounds)};
}

/// `segment` says all but where it goes. Returns the times that the slot holds.
Interval add_pending_segment(SqlConnection& sql, SegmentRecord segment, const SlotWish& wish) {
  const std::vector<SegmentRecord> around =
      select_overlapping(sql, segment.id.datasource, wish.preferred);
  // A version that is still loading will hide what queries see now, so the rows go into both.
  const Home lasting = find_home(around, wish.time, wish.preferred);
  const Home shown =
      find_home(around | std::views::filter(&SegmentRecord::is_shown), wish.time, lasting.rows);
  const auto add_to = [&](const Home& home) {
    segment.id.interval = home.chunk;
    segment.id.version = home.version;
    segment.id.partition = unused_partition(sql, segment.id);
    segment.core_partitions = home.core_partitions;
    insert_segment(sql, segment, {}, segment.publication);
  };
  add_to(lasting);
  const bool is_same_set = shown.chunk == lasting.chunk && shown.version == lasting.version;
  if (is_same_set || lasting.core_partitions == 0) return lasting.rows;
  add_to(shown);
  return shown.rows;
}

/// Leaves the wish no time that a slot holds. False if one holds its own.
bool narrow(SlotWish& wish, std::span<const Slot> slots) {
  ensure(wish.preferred.contains(wish.time), "a stream wishes for a chunk without its row");
  for (const Slot& slot : slots) {
    if (slot.rows.contains(wish.time)) return false;
    if (slot.rows.end <= wish.time) {
      wish.preferred.start = std::max(wish.preferred.start, slot.rows.end);
    } else {
      wish.preferred.end = std::min(wish.preferred.end, slot.rows.start);
    }
  }
  return true;
}

}  // namespace

SlotGrants StreamStore::allocate(const Epoch& epoch, SequenceId id,
                                 std::span<const SlotWish> wishes, const std::vector<Field>& fields,
                                 std::uint32_t metrics) {
  SqlConnection& sql = *store_.sql_;
  SlotGrants grants;
  store_.write(epoch, [&] {
    const SequenceRecord sequence = select_sequence(sql, id);
    expect_not_abandoned(sequence);
    const StreamHead stream = select_stream_head(sql, sequence.stream);
    const bool is_published = sequence.state == SequenceState::kPublished;
    grants = {.slots = select_slots(sql, id)};

    ChangeId change = 0;
    const auto this_change = [&] {
      if (change == 0) change = store_.log_change("allocate", stream.datasource);
      return change;
    };
    if (!is_published && widen_columns(sql, id, {.fields = fields, .metrics = metrics})) {
      sql.run("UPDATE ogham_segments SET changed_in = ? WHERE sequence_id = ? AND used = 1",
              {this_change(), id});
    }
    for (SlotWish wish : wishes) {
      if (!narrow(wish, grants.slots)) continue;
      if (is_published) {
        fail(ErrorKind::kConflict, "Sequence {} was published without rows at {}.", id,
             format_iso_time(wish.time));
      }
      const auto number = static_cast<std::uint32_t>(grants.slots.size());
      const bool is_open = sequence.state == SequenceState::kOpen;
      const LivePlace place = {
          .sequence = id, .slot = number, .stage = is_open ? LiveStage::kOpen : LiveStage::kClosed};
      const Interval rows = add_pending_segment(sql,
                                                {.id = {.datasource = stream.datasource},
                                                 .due = !stream.owner.empty(),
                                                 .publication = this_change(),
                                                 .live = place},
                                                wish);
      sql.run(
          "INSERT INTO ogham_slots (sequence_id, slot_number, rows_start, rows_end)"
          " VALUES (?, ?, ?, ?)",
          {id, number, rows.start, rows.end});
      grants.slots.push_back({.number = number, .rows = rows});
    }
    grants.change =
        query_integer(sql, "SELECT MAX(changed_in) FROM ogham_segments WHERE sequence_id = ?", {id})
            .value_or(0);
  });
  return grants;
}

}  // namespace ogham
