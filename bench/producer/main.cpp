// Sends each line of its standard input to Kafka as one record. Python would take a third of a core
// for that, from the server that is being measured.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include <librdkafka/rdkafka.h>

#include "base/error.h"

namespace {

using ogham::ErrorKind;
using ogham::fail;

constexpr int kQueueFullPause = 10;
constexpr int kFlushTimeout = 120'000;
constexpr std::size_t kInputBufferBytes = std::size_t{1} << 20;

void note_delivery(rd_kafka_t* /*producer*/, const rd_kafka_message_t* message, void* failure) {
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
    *static_cast<rd_kafka_resp_err_t*>(failure) = message->err;
}

void check(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) fail(ErrorKind::kIo, "{}", rd_kafka_err2str(error));
}

void produce(const char* address, const char* topic_name) {
  std::array<char, 512> error{};
  rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
  rd_kafka_conf_t* settings = rd_kafka_conf_new();
  for (const auto& [name, value] : {std::pair("bootstrap.servers", address),
                                    {"enable.idempotence", "true"},
                                    {"linger.ms", "2"},
                                    {"log_level", "3"}}) {
    if (rd_kafka_conf_set(settings, name, value, error.data(), error.size()) != RD_KAFKA_CONF_OK)
      fail(ErrorKind::kInvalidInput, "{}", error.data());
  }
  rd_kafka_conf_set_opaque(settings, &failure);
  rd_kafka_conf_set_dr_msg_cb(settings, note_delivery);
  const std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)> producer(
      rd_kafka_new(RD_KAFKA_PRODUCER, settings, error.data(), error.size()), rd_kafka_destroy);
  if (!producer) fail(ErrorKind::kIo, "{}", error.data());
  const std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic(
      rd_kafka_topic_new(producer.get(), topic_name, nullptr), rd_kafka_topic_destroy);

  std::setvbuf(stdin, nullptr, _IOFBF, kInputBufferBytes);
  char* line = nullptr;
  std::size_t capacity = 0;
  for (std::size_t lines = 1;; ++lines) {
    const ssize_t length = ::getline(&line, &capacity, stdin);
    if (length <= 0) break;
    while (rd_kafka_produce(topic.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, line,
                            length - 1, nullptr, 0, nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) check(rd_kafka_last_error());
      rd_kafka_poll(producer.get(), kQueueFullPause);
    }
    if (lines % 1000 == 0) rd_kafka_poll(producer.get(), 0);
  }
  std::free(line);
  check(rd_kafka_flush(producer.get(), kFlushTimeout));
  check(failure);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (argc != 3) {
    std::fputs("usage: bench_produce ADDRESS TOPIC < LINES\n", stderr);
    return 2;
  }
  produce(arguments[1], arguments[2]);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
