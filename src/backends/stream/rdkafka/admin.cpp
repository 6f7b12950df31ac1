#include <algorithm>
#include <functional>
#include <ranges>

#include "backends/stream/rdkafka/client.h"

namespace ogham {
namespace {

constexpr int kAnswerMillis = 10'000;
constexpr int kReconnectMillis = 1000;  // What is left of that once all brokers are down.
constexpr int kStepMillis = 20;

using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Options = Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

/// The items of a list that librdkafka gives as a pointer and a count.
template <typename List, typename Owner>
auto items_of(List list, const Owner* owner) {
  std::size_t count = 0;
  auto* first = list(owner, &count);
  return std::span(first, count);
}

std::string id_of(const rd_kafka_TopicDescription_t* topic) {
  const rd_kafka_Uuid_t* id = rd_kafka_TopicDescription_topic_id(topic);
  const bool known =
      rd_kafka_Uuid_most_significant_bits(id) != 0 || rd_kafka_Uuid_least_significant_bits(id) != 0;
  return known ? rd_kafka_Uuid_base64str(id) : "";
}

[[noreturn]] void fail_topic(std::string_view topic, rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
    fail(ErrorKind::kForbidden, "Kafka denies access to topic {}. Allow Describe and Read on it.",
         topic);
  }
  fail(ErrorKind::kUnavailable, "Kafka cannot serve all of topic {} ({}). Check its brokers.",
       topic, rd_kafka_err2str(code));
}

class Admin final : public KafkaAdmin {
 public:
  Admin(const KafkaProperties& properties, const Cancellation& cancellation)
      : client_(properties), cancellation_(cancellation) {
    const auto level = properties.find("isolation.level");
    if (level != properties.end() && level->second == "read_uncommitted") {
      isolation_ = RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED;
    }
  }

  std::vector<std::string> topic_names() override {
    // The listing cannot be cut short, so it is asked only of a cluster that answers.
    ask(std::bind_front(rd_kafka_DescribeCluster, client_.get()));
    const rd_kafka_metadata_t* found = nullptr;
    const rd_kafka_resp_err_t code =
        rd_kafka_metadata(client_.get(), 1, nullptr, &found, kAnswerMillis);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw client_.explain(code);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
    return {std::from_range, std::span(found->topics, found->topic_cnt) |
                                 std::views::transform(&rd_kafka_metadata_topic_t::topic)};
  }

  std::vector<KafkaTopic> describe(std::span<const std::string> names) override {
    if (names.empty()) return {};
    std::vector<const char*> pointers;
    for (const std::string& name : names) pointers.push_back(name.c_str());
    const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> wanted(
        rd_kafka_TopicCollection_of_topic_names(pointers.data(), pointers.size()));
    const Event answer = ask(std::bind_front(rd_kafka_DescribeTopics, client_.get(), wanted.get()));

    std::vector<KafkaTopic> topics;
    for (const auto* topic : items_of(rd_kafka_DescribeTopics_result_topics,
                                      rd_kafka_event_DescribeTopics_result(answer.get()))) {
      const std::string name = rd_kafka_TopicDescription_name(topic);
      const rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_TopicDescription_error(topic));
      if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail_topic(name, code);
      const std::size_t partitions = items_of(rd_kafka_TopicDescription_partitions, topic).size();
      topics.push_back(
          {.name = name, .id = id_of(topic), .partitions = static_cast<std::int32_t>(partitions)});
    }
    return topics;
  }

  std::map<TopicPartition, Watermarks> watermarks(
      std::span<const TopicPartition> partitions) override {
    std::map<TopicPartition, Watermarks> found;
    if (partitions.empty()) return found;
    const auto fill = [&](std::int64_t Watermarks::* mark, rd_kafka_OffsetSpec_t which,
                          rd_kafka_IsolationLevel_t isolation) {
      const Event answer = list_offsets(partitions, which, isolation);
      for (const auto* info : items_of(rd_kafka_ListOffsets_result_infos,
                                       rd_kafka_event_ListOffsets_result(answer.get()))) {
        const auto& part = *rd_kafka_ListOffsetsResultInfo_topic_partition(info);
        if (part.err != RD_KAFKA_RESP_ERR_NO_ERROR) fail_topic(part.topic, part.err);
        if (part.offset < 0) fail_topic(part.topic, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
        found[{.topic = part.topic, .number = part.partition}].*mark = part.offset;
      }
    };
    constexpr auto kAll = RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED;
    fill(&Watermarks::earliest, RD_KAFKA_OFFSET_SPEC_EARLIEST, kAll);
    fill(&Watermarks::readable, RD_KAFKA_OFFSET_SPEC_LATEST, isolation_);
    fill(&Watermarks::end, RD_KAFKA_OFFSET_SPEC_LATEST, kAll);
    return found;
  }

 private:
  Event list_offsets(std::span<const TopicPartition> partitions, rd_kafka_OffsetSpec_t which,
                     rd_kafka_IsolationLevel_t isolation) {
    const PartitionList list(rd_kafka_topic_partition_list_new(0));
    for (const auto& [topic, number] : partitions) {
      rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), number)->offset = which;
    }
    return ask([&](rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
      ensure(rd_kafka_AdminOptions_set_isolation_level(options, isolation) == nullptr,
             "an isolation level was refused");
      rd_kafka_ListOffsets(client_.get(), list.get(), options, queue);
    });
  }

  Event ask(const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& send) {
    const Options options(rd_kafka_AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_ANY));
    rd_kafka_AdminOptions_set_request_timeout(options.get(), kAnswerMillis, nullptr, 0);
    const KafkaQueue queue(rd_kafka_queue_new(client_.get()));
    send(options.get(), queue.get());

    const Stopwatch waiting;
    for (Millis longest = kAnswerMillis; waiting.millis() < longest; cancellation_.check()) {
      if (client_.hears_of_outage()) {
        longest = std::min(longest, waiting.millis() + kReconnectMillis);
      }
      Event answer(rd_kafka_queue_poll(queue.get(), kStepMillis));
      if (!answer) continue;
      const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw client_.explain(code);
      client_.forget_trouble();
      return answer;
    }
    throw client_.explain(RD_KAFKA_RESP_ERR__TIMED_OUT);
  }

  KafkaClient client_;
  const Cancellation& cancellation_;
  rd_kafka_IsolationLevel_t isolation_ = RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED;
};

}  // namespace

extern "C" KafkaAdmin* ogham_new_kafka_admin(const KafkaProperties& properties,
                                             const Cancellation& cancellation) {
  return new Admin(properties, cancellation);
}

}  // namespace ogham
