#include "ingest/kafka/envelope.h"

#include <algorithm>
#include <ranges>

#include "base/text_cursor.h"
#include "formats/json_field.h"
#include "ingest/task_spec.h"

namespace ogham {

EnvelopeFormat parse_envelope_format(const JsonField& given) {
  given.refuse({"partitionColumnName", "offsetColumnName"});
  EnvelopeFormat format = {
      .timestamp_column = given["timestampColumnName"].text_or("kafka.timestamp"),
      .topic_column = given["topicColumnName"].text_or("kafka.topic"),
      .key_column = given["keyColumnName"].text_or("kafka.key")};
  if (!given["keyFormat"].is_null()) format.key_format = parse_message_format(given["keyFormat"]);
  if (const JsonField headers = given["headerFormat"]; !headers.is_null()) {
    if (headers["type"].text() != "string") headers["type"].unsupported("string");
    if (!equal_ignoring_case(headers["encoding"].text_or("UTF-8"), "UTF-8")) {
      headers["encoding"].unsupported("UTF-8");
    }
    format.header_prefix = given["headerColumnPrefix"].text_or("kafka.header.");
  }
  return format;
}

std::expected<EnvelopeReader::Fields, std::string> EnvelopeReader::read(
    const KafkaRecord& record, std::string_view topic, std::span<const KafkaHeader> headers) {
  Fields fields = {{format_.topic_column, Cell::of_text(topic)}};
  if (record.timestamp) {
    fields.emplace_back(format_.timestamp_column, Cell::of_integer(*record.timestamp));
  }
  if (format_.key_format && record.key) {
    const std::expected<Cell, std::string> key = read_key(*format_.key_format, *record.key);
    if (!key) return std::unexpected("its key cannot be read: " + key.error());
    fields.emplace_back(format_.key_column, *key);
  }
  // Of headers with one name, the last counts.
  for (const auto& [name, value] : headers | std::views::reverse) {
    const std::string_view column = keep(format_.header_prefix.value_or("").append(as_text(name)));
    if (std::ranges::contains(fields | std::views::keys, column)) continue;
    fields.emplace_back(column, value ? Cell::of_text(as_text(*value)) : Cell());
  }
  return fields;
}

// The key is the first field of its first record.
std::expected<Cell, std::string> EnvelopeReader::read_key(const InputFormat& format,
                                                          std::string_view key) {
  const std::string padded = std::string(key).append(RecordParser::kPaddingBytes, '\0');
  const std::string_view text(padded.data(), key.size());
  // A parser learns from the start of its text, so each key needs its own.
  const std::unique_ptr<RecordParser> parser = std::visit(
      [](const auto& kind) { return make_parser(kind, [](std::string_view) { return true; }); },
      format);
  RecordBlock block;
  try {
    const auto preamble = parser->start(text, true).value_or(RecordParser::Preamble());
    parser->parse(text.substr(preamble.bytes), block);
  } catch (const Error& error) {
    return std::unexpected(error.what());
  }
  if (block.fatal) return std::unexpected(block.fatal->cause);
  if (block.rows.empty() && !block.problems.empty()) {
    return std::unexpected(block.problems.front().cause);
  }
  if (block.rows.empty() || block.columns.empty()) return Cell();
  const Cell cell = block.columns.front().cells.front();
  if (cell.kind() == Cell::Kind::kList) return std::unexpected("it has several values");
  if (cell.kind() == Cell::Kind::kNested) return Cell::of_text(keep(format_cell(cell)));
  return cell.kind() == Cell::Kind::kText ? Cell::of_text(keep(std::string(cell.text()))) : cell;
}

std::string_view EnvelopeReader::as_text(std::string_view bytes) {
  return is_valid_utf8(bytes) ? bytes : keep(excerpt(bytes, std::string::npos));
}

}  // namespace ogham
