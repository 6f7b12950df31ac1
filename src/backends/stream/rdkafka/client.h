#pragma once

#include <memory>
#include <optional>

#include <librdkafka/rdkafka.h>

#include "backends/stream/kafka.h"
#include "base/error.h"

namespace ogham {

/// One of librdkafka's objects, with the function that frees it.
template <typename T, auto kDestroy>
struct Owned : std::unique_ptr<T, decltype(kDestroy)> {
  explicit Owned(T* object) : std::unique_ptr<T, decltype(kDestroy)>(object, kDestroy) {}
};

using KafkaQueue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;

/// A handle of librdkafka's, with the settings that exactly-once reading needs. It logs nothing.
class KafkaClient {
 public:
  explicit KafkaClient(const KafkaProperties& properties);
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }

  /// Takes in what has gone wrong with connections, and says whether no broker can now be used.
  bool hears_of_outage();
  /// Why a request got no answer, as far as that is known.
  Error explain(rd_kafka_resp_err_t code);
  /// After a request that got one.
  void forget_trouble() { trouble_.reset(); }

 private:
  static void note_error(rd_kafka_t* handle, int code, const char* reason, void* client);

  std::optional<Error> trouble_;
  bool outage_ = false;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_{nullptr};
};

}  // namespace ogham
