#include "roles/peon/kafka/lane_reader.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"
#include "formats/excerpt.h"

namespace ogham {
namespace {

// Each batch becomes a piece for queries to read, so a shorter window would slow them.
constexpr Millis kWindowMillis = 20;
constexpr std::size_t kBatchRecordsMax = 32'768;
constexpr Millis kTopicCheckMillis = kMillisPerSecond;
constexpr std::size_t kKeyExcerptBytes = 200;

}  // namespace

LaneReader::LaneReader(const SupervisorSpec& spec, Interval accepted,
                       const KafkaProperties& properties, const Positions& start,
                       const Cancellation& cancellation)
    : parser_(spec.schema, spec.format, accepted),
      admin_(open_kafka_admin(properties, cancellation)) {
  if (spec.envelope) envelope_.emplace(*spec.envelope);
  std::vector<TopicPartition> partitions;
  for (const std::string& name : start | std::views::keys) {
    const KafkaPart part = KafkaPart::named(name);
    partitions.push_back(part.partition);
    sources_.push_back({.part = part, .label = part.label()});
  }
  consumer_ = open_kafka_consumer(properties, partitions);
}

void LaneReader::begin(const Positions& start) {
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    if (std::exchange(sources_[source].running, true)) continue;
    consumer_->start(source, start.at(sources_[source].part.name()));
  }
}

bool LaneReader::fetch() {
  if (batch_.empty()) batch_ = consumer_->poll(kWindowMillis, kBatchRecordsMax);
  return !batch_.empty() && topics_are_the_same();
}

// librdkafka would go on at the same offset in a topic that has been made again.
bool LaneReader::topics_are_the_same() {
  if (since_check_ && since_check_->millis() < kTopicCheckMillis) return true;
  std::set<std::string> names;
  for (const Source& source : sources_) names.insert(source.part.partition.topic);
  std::vector<KafkaTopic> topics;
  try {
    topics = admin_->describe(std::vector(std::from_range, names));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnavailable) return false;
    throw;
  }
  for (const KafkaPart& part : sources_ | std::views::transform(&Source::part)) {
    const auto topic = std::ranges::find(topics, part.partition.topic, &KafkaTopic::name);
    if (topic == topics.end() || part.predates(topic->id)) {
      fail(ErrorKind::kNotFound, "Topic {} was deleted while it was being read.",
           part.partition.topic);
    }
  }
  since_check_.emplace();
  return true;
}

void LaneReader::take(LaneCursor& cursor) {
  for (const KafkaRecord& record : std::exchange(batch_, {})) {
    const LaneCursor::Verdict verdict = cursor.take(record);
    if (verdict == LaneCursor::Verdict::kTaken) taken_.push_back(&record);
    if (verdict == LaneCursor::Verdict::kEarly) sources_[record.source].overran = true;
  }
}

std::vector<StreamRows> LaneReader::parse(WorkerPool& pool) {
  // Otherwise their records would pile up while the other partitions catch up.
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    if (!std::exchange(sources_[source].overran, false)) continue;
    consumer_->stop(source);
    sources_[source].running = false;
  }

  StreamRows refused;
  for (const KafkaRecord* record : taken_) add_message(*record, refused);
  std::vector<StreamRows> rows;
  if (!messages_.empty()) rows.push_back(parser_.parse(messages_, pool));
  if (!refused.rejects.empty()) rows.push_back(std::move(refused));
  taken_.clear();
  messages_.clear();
  if (envelope_) envelope_->clear();
  return rows;
}

void LaneReader::add_message(const KafkaRecord& record, StreamRows& refused) {
  const Source& source = sources_[record.source];
  StreamMessage message = {
      .part = source.label, .position = record.offset, .text = record.value.value_or("")};
  // A tombstone is a row of its envelope alone, and an empty value is no row.
  if (envelope_ && record.value != "") {
    std::vector<KafkaHeader> headers;
    if (envelope_->needs_headers()) headers = consumer_->headers(record);
    auto fields = envelope_->read(record, source.part.partition.topic, headers);
    if (!fields) {
      ++refused.counts.unparseable;
      refused.counts.bytes += message.text.size();
      refused.rejects.push_back({.part = source.label,
                                 .position = record.offset,
                                 .line = 1,
                                 .seen_at = current_time(),
                                 .cause = std::move(fields.error()),
                                 .input = excerpt(record.key.value_or(""), kKeyExcerptBytes)});
      return;
    }
    message.envelope = std::move(*fields);
  }
  messages_.push_back(std::move(message));
}

}  // namespace ogham
