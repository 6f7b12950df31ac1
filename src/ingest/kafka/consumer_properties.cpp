#include "ingest/kafka/consumer_properties.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/text_cursor.h"
#include "formats/excerpt.h"
#include "formats/json_field.h"
#include "ingest/read_roots.h"
#include "ingest/sources/secrets.h"

namespace ogham {
namespace {

constexpr std::string_view kProvider = "druid.dynamic.config.provider";
constexpr std::string_view kJaas = "sasl.jaas.config";
constexpr std::size_t kPemBytesMax = std::size_t{4} << 20;

enum class Use : std::uint8_t {
  kPlain,
  kSecret,
  kPemFile,  // The file's text is passed on.
  kIgnored,  // It tunes the Java client, or concerns consumer groups.
};

struct Property {
  std::string_view name;
  Use use = Use::kPlain;
  std::string_view renamed;  // librdkafka's name, if that is another.
  std::string_view choices;  // In lower case, each between spaces. Empty if any value will do.
};

constexpr std::array kProperties = std::to_array<Property>({
    {.name = "bootstrap.servers"},
    {.name = "client.id"},
    {.name = "client.rack"},
    {.name = "client.dns.lookup"},
    {.name = "connections.max.idle.ms"},
    {.name = "fetch.max.bytes"},
    {.name = "fetch.min.bytes"},
    {.name = "fetch.max.wait.ms", .renamed = "fetch.wait.max.ms"},
    {.name = "isolation.level", .choices = " read_committed read_uncommitted "},
    {.name = "max.partition.fetch.bytes"},
    {.name = "reconnect.backoff.ms"},
    {.name = "reconnect.backoff.max.ms"},
    {.name = "socket.connection.setup.timeout.ms"},
    {.name = "security.protocol", .choices = " plaintext ssl sasl_plaintext sasl_ssl "},

    {.name = "sasl.mechanism", .choices = " plain scram-sha-256 scram-sha-512 "},
    {.name = kJaas, .use = Use::kSecret},
    {.name = "sasl.username", .use = Use::kSecret},
    {.name = "sasl.password", .use = Use::kSecret},

    {.name = "ssl.truststore.certificates", .renamed = "ssl.ca.pem"},
    {.name = "ssl.truststore.location", .use = Use::kPemFile, .renamed = "ssl.ca.pem"},
    {.name = "ssl.keystore.certificate.chain", .renamed = "ssl.certificate.pem"},
    {.name = "ssl.keystore.key", .use = Use::kSecret, .renamed = "ssl.key.pem"},
    {.name = "ssl.key.password", .use = Use::kSecret},
    {.name = "ssl.ca.location", .use = Use::kPemFile, .renamed = "ssl.ca.pem"},
    {.name = "ssl.certificate.location", .use = Use::kPemFile, .renamed = "ssl.certificate.pem"},
    {.name = "ssl.key.location", .use = Use::kPemFile, .renamed = "ssl.key.pem"},
    {.name = "ssl.truststore.type", .use = Use::kIgnored, .choices = " pem "},
    {.name = "ssl.keystore.type", .use = Use::kIgnored, .choices = " pem "},
    {.name = "ssl.endpoint.identification.algorithm", .use = Use::kIgnored, .choices = " https "},

    {.name = "auto.commit.interval.ms", .use = Use::kIgnored},
    {.name = "auto.offset.reset", .use = Use::kIgnored},
    {.name = "check.crcs", .use = Use::kIgnored},
    {.name = "default.api.timeout.ms", .use = Use::kIgnored},
    {.name = "enable.auto.commit", .use = Use::kIgnored},
    {.name = "group.id", .use = Use::kIgnored},
    {.name = "heartbeat.interval.ms", .use = Use::kIgnored},
    {.name = "max.poll.interval.ms", .use = Use::kIgnored},
    {.name = "max.poll.records", .use = Use::kIgnored},
    {.name = "metadata.max.age.ms", .use = Use::kIgnored},
    {.name = "receive.buffer.bytes", .use = Use::kIgnored},
    {.name = "request.timeout.ms", .use = Use::kIgnored},
    {.name = "retry.backoff.ms", .use = Use::kIgnored},
    {.name = "send.buffer.bytes", .use = Use::kIgnored},
    {.name = "session.timeout.ms", .use = Use::kIgnored},
});

const Property& property_named(std::string_view name) {
  const auto* found = std::ranges::find(kProperties, name, &Property::name);
  if (found != kProperties.end()) return *found;
  fail(ErrorKind::kUnsupported, "Ogham does not allow the consumer property {}. {}", excerpt(name),
       name.starts_with("ssl.")
           ? "For TLS, give certificates and keys as PEM, not in Java's stores."
           : "Leave it out of the spec.");
}

bool is_secret(const boost::json::key_value_pair& member) {
  const auto* found =
      std::ranges::find(kProperties, std::string_view(member.key()), &Property::name);
  return found != kProperties.end() && found->use == Use::kSecret && member.value().is_primitive();
}

std::string variable_of_provider(const JsonField& given) {
  if (given["type"].text() != "environment") given["type"].unsupported("environment");
  return given["variable"].text();
}

std::string read_pem(std::string_view property, const std::string& path, const HostAccess& access) {
  File file = ReadRoots(access.read_roots).open(path);
  std::string text(std::min<std::size_t>(file.size(), kPemBytesMax + 1), '\0');
  text.resize(file.read(text.data(), text.size()));
  if (text.size() <= kPemBytesMax && text.contains("-----BEGIN ")) return text;
  fail(ErrorKind::kInvalidInput,
       "The consumer property {} must name a PEM file of up to 4 MiB. Ogham cannot read Java's "
       "stores.",
       property);
}

/// The options of a JAAS entry: `Module required name="value" name='value' name=value;`
std::map<std::string, std::string> jaas_options(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  std::map<std::string, std::string> options;
  for (std::size_t equals = text.find('='); equals != std::string_view::npos;
       equals = text.find('=')) {
    std::string_view name = text.substr(0, equals);
    name = name.substr(0, name.find_last_not_of(kSpaces) + 1);
    std::string& value = options[std::string(name.substr(name.find_last_of(kSpaces) + 1))];

    text.remove_prefix(std::min(text.find_first_not_of(kSpaces, equals + 1), text.size()));
    const bool quoted = text.starts_with('"') || text.starts_with('\'');
    const std::string_view ends = quoted ? text.substr(0, 1) : " \t\r\n;";
    std::size_t at = quoted ? 1 : 0;
    for (; at < text.size() && !ends.contains(text[at]); ++at) {
      if (quoted && text[at] == '\\' && at + 1 < text.size()) ++at;
      value += text[at];
    }
    text.remove_prefix(std::min(at + 1, text.size()));
  }
  return options;
}

void set_credentials(KafkaProperties& resolved) {
  if (const auto jaas = resolved.extract(std::string(kJaas))) {
    for (auto& [name, value] : jaas_options(jaas.mapped())) {
      if (name == "username" || name == "password") resolved["sasl." + name] = std::move(value);
    }
  }
  const auto protocol = resolved.find("security.protocol");
  if (protocol == resolved.end() || !protocol->second.starts_with("sasl")) return;
  // Without a mechanism librdkafka would run kinit.
  const auto mechanism = resolved.find("sasl.mechanism");
  if (mechanism == resolved.end() || !resolved.contains("sasl.username") ||
      !resolved.contains("sasl.password")) {
    fail(ErrorKind::kInvalidInput,
         "For SASL, consumerProperties needs sasl.mechanism, and a username and a password in {}.",
         kJaas);
  }
  mechanism->second = ascii_upper(mechanism->second);
}

}  // namespace

ConsumerProperties parse_consumer_properties(const JsonField& given) {
  ConsumerProperties properties;
  for (const std::string& name : given.required().field_names()) {
    if (name == kProvider) continue;
    const JsonField value = given[name];
    const bool may_be_provided = property_named(name).use == Use::kSecret;
    if (may_be_provided && !value.is_text() && !value.is_number()) {
      properties.variables[name] = variable_of_provider(value);
    } else {
      properties.values[name] = value.scalar_text();
    }
  }
  if (const JsonField provider = given[kProvider]; !provider.is_null()) {
    if (provider["type"].text() != "environment") provider["type"].unsupported("environment");
    for (const std::string& name : provider["variables"].field_names()) {
      properties.variables[std::string(property_named(name).name)] =
          provider["variables"][name].text();
    }
  }
  if (!properties.variables.contains("bootstrap.servers")) given["bootstrap.servers"].required();
  return properties;
}

KafkaProperties resolve_properties(const ConsumerProperties& properties, const HostAccess& access) {
  std::map<std::string, std::string> values = properties.values;
  for (const auto& [name, variable] : properties.variables) {
    values[name] = read_allowed_variable(variable, access.variables);
  }
  KafkaProperties resolved;
  for (auto& [name, value] : values) {
    const Property& property = property_named(name);
    if (!property.choices.empty()) {
      value = ascii_lower(value);
      if (value.contains(' ') || !property.choices.contains(fmt::format(" {} ", value))) {
        fail(ErrorKind::kUnsupported, "The consumer property {} must be one of:{}.", name,
             property.choices.substr(0, property.choices.size() - 1));
      }
    }
    if (property.use == Use::kIgnored) continue;
    if (property.use == Use::kPemFile) value = read_pem(name, value, access);
    resolved[property.renamed.empty() ? name : std::string(property.renamed)] = std::move(value);
  }
  set_credentials(resolved);
  return resolved;
}

void redact_secrets(boost::json::object& properties) {
  for (boost::json::key_value_pair& member : properties) {
    if (is_secret(member)) member.value() = kRedacted;
  }
}

void restore_secrets(boost::json::object& properties, const boost::json::object& earlier) {
  const auto is_hidden = [](const boost::json::key_value_pair& member) {
    return is_secret(member) && member.value() == boost::json::value(kRedacted);
  };
  if (std::ranges::none_of(properties, is_hidden)) return;
  boost::json::object shown = earlier;
  redact_secrets(shown);
  if (shown != properties) {
    fail(ErrorKind::kInvalidInput,
         "{} stands for a supervisor's present secrets only while its consumerProperties stay the "
         "same. Give the secrets again.",
         kRedacted);
  }
  properties = earlier;
}

}  // namespace ogham
