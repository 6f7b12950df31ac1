#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "backends/stream/kafka.h"

// A supervisor's consumerProperties. They are those of Kafka's Java client, and only listed ones
// reach librdkafka: some of its own load code or run commands.

namespace ogham {

class JsonField;

/// Stands for a secret wherever a spec is shown.
constexpr std::string_view kRedacted = "[redacted]";

struct ConsumerProperties {
  std::map<std::string, std::string> values;
  std::map<std::string, std::string> variables;  // The environment variable for each of the rest.
};

/// What a spec may take from the machine.
struct HostAccess {
  std::vector<std::string> variables;
  std::vector<std::string> read_roots;
};

/// Throws kUnsupported for a property that is not listed.
ConsumerProperties parse_consumer_properties(const JsonField& given);

/// Reads the variables and files that they name. Throws kForbidden for one that is out of bounds,
/// and kInvalidInput. No message holds a value.
KafkaProperties resolve_properties(const ConsumerProperties& properties, const HostAccess& access);

/// Both take JSON that parse_consumer_properties has accepted.
void redact_secrets(boost::json::object& properties);
/// Undoes that, so that a spec can be fetched, edited and sent back. Throws kInvalidInput if other
/// properties have changed, which could send the secrets somewhere else.
void restore_secrets(boost::json::object& properties, const boost::json::object& earlier);

}  // namespace ogham
