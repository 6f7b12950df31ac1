#pragma once

#include <string>
#include <string_view>

#include "backends/stream/kafka.h"

namespace ogham {

/// A partition, as a part of a stream. Its name is stored, and holds the id of its topic: the
/// offsets of a topic that is made again look just like those of the old one.
struct KafkaPart {
  TopicPartition partition;
  std::string topic_id;  // Empty if the brokers did not say.

  /// Throws kCorrupt.
  static KafkaPart named(std::string_view name);

  /// "topic:3@id"
  std::string name() const;
  /// "topic:3"
  std::string label() const;

  /// Whether the topic that now has this name is known to be another.
  bool predates(std::string_view current_id) const {
    return !topic_id.empty() && !current_id.empty() && topic_id != current_id;
  }
};

}  // namespace ogham
