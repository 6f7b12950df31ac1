#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/sql_connection.h"
#include "backends/metadata/stream_records.h"

// The statements on streams, sequences and slots that the store's transactions share.

namespace ogham {

/// As they are stored: {"events:0":1200}.
std::string format_positions(const Positions& positions);

/// In order of id.
std::vector<StreamRecord> select_streams(SqlConnection& sql, std::string_view condition,
                                         std::initializer_list<SqlValue> values,
                                         bool with_states = true);
std::vector<SequenceRecord> select_sequences(SqlConnection& sql, std::string_view condition,
                                             std::initializer_list<SqlValue> values);
std::vector<SequenceRecord> select_unpublished(SqlConnection& sql, std::string_view stream);

/// A stream without its state, which can be large.
struct StreamHead {
  std::string datasource;
  std::string owner;
};

/// These three throw kNotFound.
StreamHead select_stream_head(SqlConnection& sql, std::string_view id);
StreamRecord select_stream(SqlConnection& sql, std::string_view id);
SequenceRecord select_sequence(SqlConnection& sql, SequenceId id);

/// Numbered from 0, in that order.
std::vector<Slot> select_slots(SqlConnection& sql, SequenceId sequence);

void insert_stream(SqlConnection& sql, std::string_view id, std::string_view datasource,
                   std::string_view owner);
void update_stream(SqlConnection& sql, const StreamRecord& stream);

/// Throws kConflict if it was abandoned.
void expect_not_abandoned(const SequenceRecord& sequence);

}  // namespace ogham
