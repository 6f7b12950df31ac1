#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/time.h"

// Kafka, as far as Ogham needs it. It joins no consumer group, commits no offset, and never chooses
// one for its caller.

namespace ogham {

/// In librdkafka's names, and passed to it unchecked. They may hold secrets.
using KafkaProperties = std::map<std::string, std::string>;

struct TopicPartition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const TopicPartition&) const = default;
};

struct KafkaTopic {
  std::string name;
  std::string id;  // New if the topic is made again. Empty from brokers before Kafka 2.8.
  std::int32_t partitions = 0;
};

struct Watermarks {
  std::int64_t earliest = 0;
  std::int64_t readable = 0;  // Short of `end` while a transaction is open.
  std::int64_t end = 0;
};

/// Asks about a cluster. Its calls throw kUnavailable if no broker answers, and kForbidden if the
/// brokers and the client do not accept each other. For one thread at a time.
class KafkaAdmin {
 public:
  virtual ~KafkaAdmin() = default;

  virtual std::vector<std::string> topic_names() = 0;
  /// Those of them that exist.
  virtual std::vector<KafkaTopic> describe(std::span<const std::string> names) = 0;
  virtual std::map<TopicPartition, Watermarks> watermarks(
      std::span<const TopicPartition> partitions) = 0;
};

struct KafkaRecord {
  std::size_t source = 0;  // The place of its partition in the consumer's list.
  std::int64_t offset = 0;
  /// No record, but word that all before `offset` have been delivered. Offsets have gaps, so the
  /// record just before a given one may never come.
  bool is_mark = false;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  // None for a tombstone.
  std::optional<Millis> timestamp;
};

struct KafkaHeader {
  std::string_view name;
  std::optional<std::string_view> value;
};

/// Reads some partitions, and waits out any outage. For one thread at a time.
class KafkaConsumer {
 public:
  virtual ~KafkaConsumer() = default;

  /// For a partition that is stopped, as all are at first.
  virtual void start(std::size_t source, std::int64_t offset) = 0;
  /// No later poll has any of its records.
  virtual void stop(std::size_t source) = 0;

  /// All that arrives within `window`, or the first `records_max`. It lasts until the next poll.
  /// Throws rather than pass over a record, and must not be called again.
  virtual std::span<const KafkaRecord> poll(Millis window, std::size_t records_max) = 0;
  /// Of a record in the last poll.
  virtual std::vector<KafkaHeader> headers(const KafkaRecord& record) = 0;
};

// Both throw kInvalidInput for a property that librdkafka refuses, and wait for no broker.

/// `cancellation` cuts its calls short, and outlives it.
std::unique_ptr<KafkaAdmin> open_kafka_admin(const KafkaProperties& properties,
                                             const Cancellation& cancellation);
std::unique_ptr<KafkaConsumer> open_kafka_consumer(const KafkaProperties& properties,
                                                   std::span<const TopicPartition> partitions);

/// Those that `pattern` matches from end to end. Throws kInvalidInput unless it is a regular
/// expression.
std::vector<std::string> matching_topics(const std::string& pattern,
                                         std::vector<std::string> names);

}  // namespace ogham
