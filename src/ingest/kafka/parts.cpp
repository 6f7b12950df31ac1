#include "ingest/kafka/parts.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {

// Kafka allows neither separator in the name of a topic.
KafkaPart KafkaPart::named(std::string_view name) {
  const std::size_t colon = name.find(':');
  const std::size_t at = name.find('@', colon);
  const std::optional<std::int64_t> number =
      at == std::string_view::npos ? std::nullopt
                                   : parse_long(name.substr(colon + 1, at - colon - 1));
  if (!number) fail(ErrorKind::kCorrupt, "The metadata store holds the bad partition {}.", name);
  return {.partition = {.topic = std::string(name.substr(0, colon)),
                        .number = static_cast<std::int32_t>(*number)},
          .topic_id = std::string(name.substr(at + 1))};
}

std::string KafkaPart::name() const {
  return fmt::format("{}@{}", label(), topic_id);
}

std::string KafkaPart::label() const {
  return fmt::format("{}:{}", partition.topic, partition.number);
}

}  // namespace ogham
