#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input_format.h"
#include "ingest/live/stream_parser.h"
#include "ingest/record_columns.h"

namespace ogham {

/// What all the blocks of one call to StreamParser::parse follow.
struct MessageRules {
  const DataSchema& schema;
  const FieldFilter& wanted;
  TimeRules times;
};

/// The rows of one block. Its lines are counted from 1 in each text that it was given.
struct MessageRows {
  StreamRows::Part part;
  RowCounts counts;  // Without the bytes.
  std::vector<RejectedRow> rejects;
  std::size_t lines = 0;
};

/// Of each message, so many rows are reported, and the rest only counted.
constexpr std::size_t kRejectsPerMessageMax = 100;

/// Reads whole messages with one parser. Nothing if they have too many different fields to share
/// a block.
std::optional<MessageRows> read_messages(std::span<const StreamMessage> messages,
                                         const RecordParser& parser, const MessageRules& rules);

/// The same for some of the records of one message, with a parser that has seen its start.
std::optional<MessageRows> read_records(const StreamMessage& message, std::string_view records,
                                        const RecordParser& parser, const MessageRules& rules);

/// Says that `text`, which is of `message`, counts as one row that cannot be read.
MessageRows reject_text(const StreamMessage& message, std::string_view text, std::string cause);

}  // namespace ogham
