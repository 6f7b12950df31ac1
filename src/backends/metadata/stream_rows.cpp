#include "backends/metadata/stream_rows.h"

#include <boost/json.hpp>
#include <fmt/format.h>

#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {
namespace {

namespace json = boost::json;

Positions parse_positions(std::string_view text) {
  try {
    return json::value_to<Positions>(json::parse(text, {}, {.allow_invalid_utf8 = true}));
  } catch (const boost::system::system_error& error) {
    fail(ErrorKind::kCorrupt, "The metadata store holds damaged positions of a stream: {}.",
         error.code().message());
  }
}

[[noreturn]] void fail_no_stream(std::string_view id) {
  fail(ErrorKind::kNotFound, "There is no stream {}.", id);
}

}  // namespace

std::string format_positions(const Positions& positions) {
  return json::serialize(json::value_from(positions));
}

std::vector<StreamRecord> select_streams(SqlConnection& sql, std::string_view condition,
                                         std::initializer_list<SqlValue> values, bool with_states) {
  std::vector<StreamRecord> streams;
  sql.run(fmt::format("SELECT id, datasource, owner, positions_json, {}, processed,"
                      " processed_with_error, thrown_away, unparseable, bytes_read"
                      " FROM ogham_streams {} ORDER BY id",
                      with_states ? "source_state" : "NULL", condition),
          values, [&](auto columns) {
            SqlRow row(columns);
            streams.push_back({.id = row.bytes(),
                               .datasource = row.bytes(),
                               .owner = row.bytes(),
                               .positions = parse_positions(row.bytes()),
                               .state = row.bytes(),
                               .counts = {.processed = row.integer<std::uint64_t>(),
                                          .processed_with_error = row.integer<std::uint64_t>(),
                                          .thrown_away = row.integer<std::uint64_t>(),
                                          .unparseable = row.integer<std::uint64_t>(),
                                          .bytes = row.integer<std::uint64_t>()}});
          });
  return streams;
}

std::vector<SequenceRecord> select_sequences(SqlConnection& sql, std::string_view condition,
                                             std::initializer_list<SqlValue> values) {
  std::vector<SequenceRecord> sequences;
  sql.run(fmt::format("SELECT id, stream_id, lane, number_in_lane, state, start_json, end_json,"
                      " publication FROM ogham_sequences {} ORDER BY id",
                      condition),
          values, [&](auto columns) {
            SqlRow row(columns);
            sequences.push_back({.id = row.integer(),
                                 .stream = row.bytes(),
                                 .lane = row.bytes(),
                                 .number = row.integer(),
                                 .state = row.integer<SequenceState>(),
                                 .start = parse_positions(row.bytes()),
                                 .end = parse_positions(row.bytes()),
                                 .publication = row.integer()});
          });
  return sequences;
}

std::vector<SequenceRecord> select_unpublished(SqlConnection& sql, std::string_view stream) {
  return select_sequences(sql, "WHERE stream_id = ? AND state < ?",
                          {stream, stored(SequenceState::kPublished)});
}

StreamHead select_stream_head(SqlConnection& sql, std::string_view id) {
  std::optional<StreamHead> head;
  sql.run("SELECT datasource, owner FROM ogham_streams WHERE id = ?", {id}, [&](auto columns) {
    SqlRow row(columns);
    head = {.datasource = row.bytes(), .owner = row.bytes()};
  });
  if (!head) fail_no_stream(id);
  return std::move(*head);
}

StreamRecord select_stream(SqlConnection& sql, std::string_view id) {
  std::vector<StreamRecord> found = select_streams(sql, "WHERE id = ?", {id});
  if (found.empty()) fail_no_stream(id);
  return std::move(found.front());
}

SequenceRecord select_sequence(SqlConnection& sql, SequenceId id) {
  std::vector<SequenceRecord> found = select_sequences(sql, "WHERE id = ?", {id});
  if (found.empty()) fail(ErrorKind::kNotFound, "No stream has a sequence {}.", id);
  return std::move(found.front());
}

std::vector<Slot> select_slots(SqlConnection& sql, SequenceId sequence) {
  std::vector<Slot> slots;
  sql.run(
      "SELECT slot_number, rows_start, rows_end FROM ogham_slots WHERE sequence_id = ?"
      " ORDER BY slot_number",
      {sequence}, [&](auto columns) {
        SqlRow row(columns);
        slots.push_back({.number = row.integer<std::uint32_t>(),
                         .rows = {.start = row.integer(), .end = row.integer()}});
      });
  return slots;
}

void insert_stream(SqlConnection& sql, std::string_view id, std::string_view datasource,
                   std::string_view owner) {
  sql.run(
      "INSERT INTO ogham_streams (id, datasource, owner, positions_json, source_state,"
      " processed, processed_with_error, thrown_away, unparseable, bytes_read)"
      " VALUES (?, ?, ?, '{}', '', 0, 0, 0, 0, 0)",
      {id, datasource, owner});
}

void update_stream(SqlConnection& sql, const StreamRecord& stream) {
  const RowCounts& counts = stream.counts;
  sql.run(
      "UPDATE ogham_streams SET datasource = ?, owner = ?, positions_json = ?, source_state = ?,"
      " processed = ?, processed_with_error = ?, thrown_away = ?, unparseable = ?, bytes_read = ?"
      " WHERE id = ?",
      {stream.datasource, stream.owner, format_positions(stream.positions), stream.state,
       stored(counts.processed), stored(counts.processed_with_error), stored(counts.thrown_away),
       stored(counts.unparseable), stored(counts.bytes), stream.id});
}

void expect_not_abandoned(const SequenceRecord& sequence) {
  if (sequence.state != SequenceState::kAbandoned) return;
  fail(ErrorKind::kConflict, "Sequence {} of the stream {} was abandoned.", sequence.id,
       sequence.stream);
}

}  // namespace ogham
