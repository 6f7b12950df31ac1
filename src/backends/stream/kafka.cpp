#include "backends/stream/kafka.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/module.h"

// librdkafka brings curl, Kerberos and SASL with it, so the folder rdkafka is a module.

namespace ogham {
namespace {

template <typename Client, typename... Arguments>
std::unique_ptr<Client> make_in_module(const char* function, const Arguments&... arguments) {
  void* entry = find_in_module("libogham_kafka.so", function, "Reading from Kafka");
  return std::unique_ptr<Client>(
      reinterpret_cast<Client* (*)(const Arguments&...)>(entry)(arguments...));
}

}  // namespace

std::unique_ptr<KafkaAdmin> open_kafka_admin(const KafkaProperties& properties,
                                             const Cancellation& cancellation) {
  return make_in_module<KafkaAdmin>("ogham_new_kafka_admin", properties, cancellation);
}

std::unique_ptr<KafkaConsumer> open_kafka_consumer(const KafkaProperties& properties,
                                                   std::span<const TopicPartition> partitions) {
  return make_in_module<KafkaConsumer>("ogham_new_kafka_consumer", properties, partitions);
}

std::vector<std::string> matching_topics(const std::string& pattern,
                                         std::vector<std::string> names) {
  const RE2 expression(pattern, RE2::Quiet);
  if (!expression.ok()) {
    fail(ErrorKind::kInvalidInput, "This is no regular expression: {}.", expression.error());
  }
  std::erase_if(names, [&](const std::string& name) { return !RE2::FullMatch(name, expression); });
  return names;
}

}  // namespace ogham
