#include "ingest/infer/samples.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/error.h"
#include "ingest/infer/input.h"

namespace ogham {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{4} << 20;
constexpr std::uint64_t kWholeFileBytesMax = std::uint64_t{1} << 30;
constexpr std::int64_t kTopicRecords = 500;
constexpr Millis kPollMillis = 50;

/// Drops the last record, which may be cut short. False if lines do not tell where it starts.
bool keep_whole_records(std::string& text) {
  std::size_t end = text.rfind('\n');
  const std::size_t first = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  const bool is_wide = text.contains('\0');  // As UTF-16 is.
  if (end == std::string::npos || first == std::string::npos || is_wide) return false;
  if (text[first] == '[') return false;
  if (text[first] == '{') {
    if (text[text.find_last_not_of(" \t\r", text.find('\n', first) - 1)] != '}') return false;
  } else {
    // In CSV, a line that ends within quotation marks ends no record.
    bool is_quoted = false;
    for (std::size_t place = 0; place < text.size(); ++place) {
      if (text[place] == '"') is_quoted = !is_quoted;
      if (text[place] == '\n' && !is_quoted) end = place;
    }
  }
  text.resize(end + 1);
  return true;
}

std::vector<TopicPartition> partitions_of(KafkaAdmin& admin, const std::string& topic) {
  const std::vector<KafkaTopic> found = admin.describe({&topic, 1});
  if (found.empty()) fail(ErrorKind::kInvalidInput, "Kafka has no topic \"{}\".", topic);
  std::vector<TopicPartition> partitions;
  partitions.reserve(found.front().partitions);
  for (std::int32_t number = 0; number < found.front().partitions; ++number) {
    partitions.push_back({.topic = topic, .number = number});
  }
  return partitions;
}

}  // namespace

FileSample sample_file(const InputSource& source, const InputItem& item, SourceContext context) {
  const auto file_within = [&](std::uint64_t download_bytes) {
    context.download_bytes_max = download_bytes;
    return open_items(source, {&item, 1}, context).front();
  };
  const InputFile start = file_within(2 * kSampleBytes);  // Decompression reads ahead.
  std::string text = read_start(*start.open(), kSampleBytes + kSampleBytes / 2);
  if (!ColumnarFormat::recognise(text.substr(0, kColumnarSignatureBytes))) {
    text = read_start(*decompress(stream_text(std::move(text)), item.name), kSampleBytes);
    const bool is_whole = text.size() < kSampleBytes;
    if (is_whole || keep_whole_records(text)) {
      return {.file = {.name = item.name, .open = [text] { return stream_text(text); }},
              .is_whole = is_whole};
    }
  }
  return {.file = file_within(kWholeFileBytesMax), .is_whole = true};
}

std::string sample_topic(const KafkaProperties& properties, const std::string& topic,
                         const Cancellation& cancellation) {
  const auto admin = open_kafka_admin(properties, cancellation);
  const std::vector<TopicPartition> partitions = partitions_of(*admin, topic);
  const std::map<TopicPartition, Watermarks> offsets = admin->watermarks(partitions);
  const auto consumer = open_kafka_consumer(properties, partitions);
  const std::int64_t share = 1 + (kTopicRecords / std::max<std::int64_t>(partitions.size(), 1));
  std::set<std::size_t> unread;
  for (std::size_t source = 0; source < partitions.size(); ++source) {
    const Watermarks& marks = offsets.at(partitions[source]);
    if (marks.readable <= marks.earliest) continue;
    consumer->start(source, std::max(marks.earliest, marks.readable - share));
    unread.insert(source);
  }

  std::string lines;
  while (!unread.empty() && lines.size() < kSampleBytes) {
    cancellation.check();
    for (const KafkaRecord& record : consumer->poll(kPollMillis, kTopicRecords)) {
      const std::int64_t next = record.is_mark ? record.offset : record.offset + 1;
      if (next >= offsets.at(partitions[record.source]).readable) unread.erase(record.source);
      if (record.is_mark || record.value.value_or("").empty()) continue;
      lines.append(*record.value).append(record.value->ends_with('\n') ? "" : "\n");
    }
  }
  if (lines.empty()) {
    fail(ErrorKind::kInvalidInput, "Topic \"{}\" has no records to infer from. Send it some first.",
         topic);
  }
  return lines;
}

}  // namespace ogham
