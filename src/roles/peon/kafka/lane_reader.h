#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/kafka/lane_cursor.h"
#include "ingest/kafka/parts.h"
#include "ingest/kafka/supervisor_spec.h"
#include "ingest/live/stream_parser.h"

namespace ogham {

/// Brings a lane's records from Kafka, a batch at a time: fetch(), take(), parse(). For one thread
/// at a time.
class LaneReader {
 public:
  /// `cancellation` outlives it.
  LaneReader(const SupervisorSpec& spec, Interval accepted, const KafkaProperties& properties,
             const Positions& start, const Cancellation& cancellation);

  /// Goes on from the start of a sequence.
  void begin(const Positions& start);

  /// Whether there is a batch for take(), after waiting a moment for one. Throws if no more can be
  /// read; take() and parse() never do so for Kafka's sake.
  bool fetch();

  /// Moves the cursor over the batch. Quick.
  void take(LaneCursor& cursor);

  /// The rows of what was taken.
  std::vector<StreamRows> parse(WorkerPool& pool);

 private:
  struct Source {
    KafkaPart part;
    std::string label;
    bool running = false;
    bool overran = false;  // It has gone beyond the end of the sequence.
  };

  bool topics_are_the_same();
  void add_message(const KafkaRecord& record, StreamRows& refused);

  StreamParser parser_;
  std::optional<EnvelopeReader> envelope_;
  std::vector<Source> sources_;
  std::unique_ptr<KafkaConsumer> consumer_;
  std::unique_ptr<KafkaAdmin> admin_;  // With its own connections, which no fetch holds up.
  std::optional<Stopwatch> since_check_;

  std::span<const KafkaRecord> batch_;
  std::vector<const KafkaRecord*> taken_;
  std::vector<StreamMessage> messages_;
};

}  // namespace ogham
