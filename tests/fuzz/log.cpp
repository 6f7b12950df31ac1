#include <filesystem>
#include <fstream>

#include "backends/storage/local_files.h"
#include "ingest/log/log_file.h"
#include "ingest/log/log_label.h"
#include "target.h"

namespace ogham {
namespace {

std::string scratch_path() {
  static const ScratchFolder kFolder(std::filesystem::temp_directory_path());
  return kFolder.path() + "/0.log";
}

}  // namespace

std::vector<std::string> sample_inputs() {
  const LogLabel label = {.key = "k", .time_column = TimeColumn{.name = "t", .format = "iso"}};
  const LogRecord rows = {.label = encode_label(label), .body = R"({"t": "2024"})"};
  const LogRecord spec = {.label = encode_label({.kind = LogLabel::Kind::kSpec}), .body = "{}"};
  LogAppender::create(scratch_path(), 7).append(std::vector{&rows, &spec});
  return {std::string(MappedFile(scratch_path()).bytes())};
}

void consume(std::string_view input) {
  std::ofstream(scratch_path()) << input;
  LogReader reader(scratch_path());
  while (const std::optional<LogRecord> record = reader.next()) {
    decode_label(record->label);
    expand_batch(record->body);
  }
}

}  // namespace ogham
