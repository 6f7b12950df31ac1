#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "ingest/kafka/consumer_properties.h"
#include "ingest/kafka/envelope.h"
#include "ingest/task_spec.h"

namespace ogham {

/// Druid's spec for a Kafka supervisor, checked.
struct SupervisorSpec {
  std::string id;
  bool suspended = false;
  DataSchema schema;

  std::string source;  // The topic, or a pattern of topics.
  bool is_pattern = false;
  ConsumerProperties consumer;
  InputFormat format;
  std::optional<EnvelopeFormat> envelope;
  bool use_earliest_offset = false;
  bool resets_offsets = false;

  std::uint32_t task_count = 1;
  std::uint32_t replicas = 1;
  Millis task_duration = kMillisPerHour;
  Millis survey_period = 0;  // Between questions to Kafka about partitions and offsets.

  std::optional<Millis> late_start;
  std::optional<Millis> late_period;
  std::optional<Millis> early_period;

  std::optional<Millis> hand_off_period;
  std::optional<std::uint64_t> total_rows_max;
  std::uint64_t bad_rows_max = std::numeric_limits<std::uint64_t>::max();

  std::string stream() const;
  /// The times that tasks keep if their lane was made at `made_at`.
  Interval accepted_times(Millis made_at) const;
};

/// The id of a supervisor's stream in the metadata store.
std::string supervisor_stream(std::string_view id);

/// Checks what a user has sent, in either of Druid's layouts, and returns the form that is stored.
/// Throws kInvalidInput, or kUnsupported for what Druid has and Ogham lacks, naming the field.
boost::json::object normalise_supervisor_spec(std::string_view given_json);

// These take the stored form.

SupervisorSpec parse_supervisor_spec(std::string_view spec_json);
/// Without its secrets.
boost::json::object shown_supervisor_spec(std::string_view spec_json);
boost::json::object& consumer_properties_in(boost::json::object& spec);

}  // namespace ogham
