#pragma once

#include <string>

#include "backends/stream/kafka.h"
#include "ingest/input_source.h"

// Enough to infer from, of inputs that are far away or have no end.

namespace ogham {

struct FileSample {
  InputFile file;
  bool is_whole = false;
};

/// The first records of a text that has one on each line, and otherwise the whole file. The
/// arguments must outlive the result.
FileSample sample_file(const InputSource& source, const InputItem& item, SourceContext context);

/// The latest records of a topic, one on each line. Throws kInvalidInput if it has none.
std::string sample_topic(const KafkaProperties& properties, const std::string& topic,
                         const Cancellation& cancellation);

}  // namespace ogham
