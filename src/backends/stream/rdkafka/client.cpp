#include "backends/stream/rdkafka/client.h"

#include <array>
#include <tuple>
#include <utility>

#include <fmt/format.h>

namespace ogham {
namespace {

/// The user's properties replace these.
KafkaProperties default_properties() {
  return {{"client.id", "ogham"},
          {"isolation.level", "read_committed"},
          {"reconnect.backoff.max.ms", "1000"},
          {"socket.keepalive.enable", "true"},
          {"fetch.wait.max.ms", "100"},  // A partition that is started waits for the last fetch.
          {"fetch.error.backoff.ms", "100"},
          {"fetch.queue.backoff.ms", "10"},  // A full queue is emptied in far less than a second.
          {"max.partition.fetch.bytes", "4194304"},
          {"queued.max.messages.kbytes", "16384"}};
}

KafkaProperties fixed_properties() {
  return {{"auto.offset.reset", "error"},
          {"auto.commit.enable", "false"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"check.crcs", "true"},
          {"allow.auto.create.topics", "false"},
          {"enable.metrics.push", "false"},
          {"enable.ssl.certificate.verification", "true"},
          {"ssl.endpoint.identification.algorithm", "https"}};
}

}  // namespace

KafkaClient::KafkaClient(const KafkaProperties& properties) {
  KafkaProperties all = fixed_properties();
  all.insert_range(properties);
  all.insert_range(default_properties());
  // OpenSSL would look for the system's authorities where it was built.
  if (!all.contains("ssl.ca.pem")) all["ssl.ca.location"] = "probe";

  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> settings(rd_kafka_conf_new());
  for (const auto& [name, value] : all) {
    // librdkafka's words would repeat the value.
    if (rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(), nullptr, 0) != 0) {
      fail(ErrorKind::kInvalidInput, "The consumer property {} has a value that is not valid.",
           name);
    }
  }
  rd_kafka_conf_set_log_cb(settings.get(), nullptr);
  rd_kafka_conf_set_error_cb(settings.get(), note_error);
  rd_kafka_conf_set_opaque(settings.get(), this);

  std::array<char, 512> why = {};
  handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, settings.get(), why.data(), why.size()));
  if (!handle_) {
    fail(ErrorKind::kInvalidInput, "The consumerProperties cannot be used: {}.", why.data());
  }
  std::ignore = settings.release();  // The handle has it now.
}

bool KafkaClient::hears_of_outage() {
  rd_kafka_poll(get(), 0);
  return std::exchange(outage_, false);
}

Error KafkaClient::explain(rd_kafka_resp_err_t code) {
  rd_kafka_poll(get(), 0);
  return trouble_.value_or(Error(
      ErrorKind::kUnavailable,
      fmt::format("Kafka does not answer ({}). Check bootstrap.servers and security.protocol, and "
                  "that the brokers are running.",
                  rd_kafka_err2str(code))));
}

void KafkaClient::note_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) {
  KafkaClient& self = *static_cast<KafkaClient*>(client);
  const auto note = [&](ErrorKind kind, std::string_view what, std::string_view advice) {
    // Without its age in milliseconds, the same trouble has the same words.
    const std::string_view words = reason;
    self.trouble_.emplace(
        kind, fmt::format("{}: {}. {}.", what, words.substr(0, words.find(" (after ")), advice));
  };
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    self.outage_ = true;
  } else if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    note(ErrorKind::kForbidden, "Kafka refused the credentials",
         "Check the SASL settings in consumerProperties");
  } else if (code == RD_KAFKA_RESP_ERR__SSL) {
    note(ErrorKind::kForbidden, "TLS with Kafka failed",
         "Check the certificates in consumerProperties, and that the broker's names its host");
  } else {
    note(ErrorKind::kUnavailable, "Kafka cannot be reached",
         "Check bootstrap.servers and security.protocol, and that the brokers are running");
  }
}

}  // namespace ogham
