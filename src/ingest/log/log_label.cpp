#include "ingest/log/log_label.h"

#include <memory>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "formats/byte_stream.h"
#include "formats/json_field.h"

namespace ogham {
namespace {

constexpr std::size_t kStretchBytes = 256 * 1024;

class ViewStream final : public ByteStream {
 public:
  explicit ViewStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t count = rest_.copy(buffer, capacity);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::string encode_label(const LogLabel& label) {
  boost::json::object fields = {{"type", label.kind == LogLabel::Kind::kSpec ? "spec" : "rows"},
                                {"arrivedAt", label.arrived_at}};
  if (!label.key.empty()) fields["key"] = label.key;
  if (label.only_lines) fields["onlyLines"] = true;
  if (label.time_column) {
    fields["timeColumn"] = label.time_column->name;
    fields["timeFormat"] = label.time_column->format;
  }
  return boost::json::serialize(fields);
}

LogLabel decode_label(std::string_view json) {
  const boost::json::value root = parse_json(json, "A label in the log");
  const JsonField fields(&root, "label");
  const std::string type = fields["type"].text();
  if (type != "rows" && type != "spec") fields["type"].unsupported("rows or spec");
  LogLabel label = {.kind = type == "spec" ? LogLabel::Kind::kSpec : LogLabel::Kind::kRows,
                    .arrived_at = fields["arrivedAt"].integer(),
                    .key = fields["key"].text_or(""),
                    .only_lines = fields["onlyLines"].flag_or(false)};
  if (!fields["timeColumn"].is_null()) {
    label.time_column = {.name = fields["timeColumn"].text(),
                         .format = fields["timeFormat"].text()};
  }
  return label;
}

std::optional<std::string> expand_batch(std::string_view body,
                                        const std::function<void(std::size_t)>& grow) {
  const std::unique_ptr<ByteStream> stream =
      decompress(std::make_unique<ViewStream>(body), "the request's body");
  if (stream->compression().empty()) return std::nullopt;

  std::string text;
  for (std::size_t count = kStretchBytes; count == kStretchBytes;) {
    const std::size_t start = text.size();
    text.resize(start + kStretchBytes);
    count = stream->read(text.data() + start, kStretchBytes);
    text.resize(start + count);
    if (grow) grow(count);
  }
  return text;
}

}  // namespace ogham
