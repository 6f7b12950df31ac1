#pragma once

#include <deque>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/stream/kafka.h"
#include "formats/input_format.h"

// Druid's `kafka` input format, which makes fields of what surrounds a record's value.

namespace ogham {

class JsonField;

struct EnvelopeFormat {
  std::string timestamp_column;
  std::string topic_column;
  std::string key_column;
  std::optional<InputFormat> key_format;     // None to leave the key out.
  std::optional<std::string> header_prefix;  // None to leave the headers out.
};

EnvelopeFormat parse_envelope_format(const JsonField& given);

/// For one thread at a time.
class EnvelopeReader {
 public:
  using Fields = std::vector<std::pair<std::string_view, Cell>>;

  explicit EnvelopeReader(EnvelopeFormat format) : format_(std::move(format)) {}

  bool needs_headers() const { return format_.header_prefix.has_value(); }

  /// The fields, or why the key cannot be read. They point into the arguments and into this reader.
  std::expected<Fields, std::string> read(const KafkaRecord& record, std::string_view topic,
                                          std::span<const KafkaHeader> headers);

  /// Ends the life of all fields so far.
  void clear() { texts_.clear(); }

 private:
  std::expected<Cell, std::string> read_key(const InputFormat& format, std::string_view key);
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }
  std::string_view as_text(std::string_view bytes);

  EnvelopeFormat format_;
  std::deque<std::string> texts_;
};

}  // namespace ogham
