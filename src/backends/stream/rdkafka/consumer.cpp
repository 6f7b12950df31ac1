#include <utility>

#include <fmt/format.h>

#include "backends/stream/rdkafka/client.h"

namespace ogham {
namespace {

std::optional<std::string_view> bytes_of(const void* start, std::size_t size) {
  if (start == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(start), size);
}

// Any error ends the reading: after a bad checksum, for one, librdkafka goes on with the next
// batch.
Error describe_failure(const rd_kafka_message_t& message) {
  const std::string where = message.rkt == nullptr
                                ? "Kafka"
                                : fmt::format("Partition {} of topic {}", message.partition,
                                              rd_kafka_topic_name(message.rkt));
  if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    return {ErrorKind::kNotFound,
            fmt::format("{} does not have the offset that is to be read next.", where)};
  }
  return {ErrorKind::kIo, fmt::format("{} cannot be read from offset {}: {}.", where,
                                      message.offset, rd_kafka_message_errstr(&message))};
}

/// Uses the API for single partitions, which needs no consumer group and no right to one.
class Consumer final : public KafkaConsumer {
 public:
  Consumer(const KafkaProperties& properties, std::span<const TopicPartition> partitions)
      : client_(properties), queue_(rd_kafka_queue_new(client_.get())) {
    for (const auto& [topic, number] : partitions) {
      Topic handle(rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr));
      ensure(handle != nullptr, "librdkafka refused a topic that Kafka has");
      places_[{handle.get(), number}] = sources_.size();
      sources_.push_back({.topic = std::move(handle), .number = number});
    }
  }

  ~Consumer() override {
    release_messages();
    for (std::size_t source = 0; source < sources_.size(); ++source) stop(source);
  }

  void start(std::size_t source, std::int64_t offset) override {
    auto& [topic, number, started] = sources_[source];
    ensure(!started && offset >= 0, "a partition was started twice, or at no real offset");
    if (rd_kafka_consume_start_queue(topic.get(), number, offset, queue_.get()) != 0) {
      fail(ErrorKind::kIo, "Partition {} of topic {} cannot be read: {}.", number,
           rd_kafka_topic_name(topic.get()), rd_kafka_err2str(rd_kafka_last_error()));
    }
    started = true;
  }

  void stop(std::size_t source) override {
    auto& [topic, number, started] = sources_[source];
    if (std::exchange(started, false)) rd_kafka_consume_stop(topic.get(), number);
  }

  std::span<const KafkaRecord> poll(Millis window, std::size_t records_max) override {
    release_messages();
    if (failure_) throw Error(*failure_);
    client_.hears_of_outage();  // Its news would pile up otherwise.
    if (messages_.size() < records_max) messages_.resize(records_max);
    const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), static_cast<int>(window),
                                                       messages_.data(), records_max);
    held_ = count < 0 ? 0 : count;
    for (const rd_kafka_message_t* message : std::span(messages_).first(held_)) {
      const bool is_mark = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_mark) {
        failure_ = describe_failure(*message);
        break;
      }
      KafkaRecord& record = records_.emplace_back();
      record.source = places_.at({message->rkt, message->partition});
      record.offset = message->offset;
      record.is_mark = is_mark;
      if (is_mark) continue;
      record.key = bytes_of(message->key, message->key_len);
      record.value = bytes_of(message->payload, message->len);
      if (const Millis time = rd_kafka_message_timestamp(message, nullptr); time != -1) {
        record.timestamp = time;
      }
    }
    return records_;
  }

  std::vector<KafkaHeader> headers(const KafkaRecord& record) override {
    std::vector<KafkaHeader> found;
    rd_kafka_headers_t* list = nullptr;
    if (rd_kafka_message_headers(messages_[&record - records_.data()], &list) != 0) return found;
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    while (rd_kafka_header_get_all(list, found.size(), &name, &value, &size) == 0) {
      found.push_back({.name = name, .value = bytes_of(value, size)});
    }
    return found;
  }

 private:
  using Topic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;

  struct Source {
    Topic topic;
    std::int32_t number = 0;
    bool started = false;
  };

  void release_messages() {
    for (rd_kafka_message_t* message : std::span(messages_).first(std::exchange(held_, 0))) {
      rd_kafka_message_destroy(message);
    }
    records_.clear();
  }

  KafkaClient client_;
  std::vector<Source> sources_;
  std::map<std::pair<const rd_kafka_topic_t*, std::int32_t>, std::size_t> places_;
  KafkaQueue queue_;

  std::vector<rd_kafka_message_t*> messages_;
  std::size_t held_ = 0;
  std::vector<KafkaRecord> records_;  // In step with the messages.
  std::optional<Error> failure_;
};

}  // namespace

extern "C" KafkaConsumer* ogham_new_kafka_consumer(
    const KafkaProperties& properties, const std::span<const TopicPartition>& partitions) {
  return new Consumer(properties, partitions);
}

}  // namespace ogham
