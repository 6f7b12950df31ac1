#include "ingest/kafka/supervisor_spec.h"

#include <algorithm>
#include <array>

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/json_field.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::array<std::string_view, 3> kSections = {"dataSchema", "ioConfig", "tuningConfig"};
constexpr std::size_t kTopicBytesMax = 249;  // Kafka's limit for topics. It suits ids too.
constexpr std::int64_t kTasksMax = 1000;
constexpr Millis kSurveyPeriodMin = 100;
constexpr Millis kSurveyPeriodMax = 5 * kMillisPerSecond;
/// Druid's "never" is millions of years, which would overflow a clock.
constexpr Millis kPeriodMax = 1000 * 365 * kMillisPerDay;

std::optional<Millis> parse_period(const JsonField& given, Millis min = 1) {
  if (given.is_null()) return std::nullopt;
  const Millis length =
      given.parsed([](const std::string& text) { return Period::parse(text).shift(0, 1); });
  if (length < min) given.reject("a longer period");
  return std::min(length, kPeriodMax);
}

std::uint32_t parse_task_count(const JsonField& given) {
  const std::int64_t count = given.integer_or(1, 1);
  if (count > kTasksMax) given.reject(fmt::format("from 1 to {}", kTasksMax));
  return count;
}

void parse_source(const JsonField& io, SupervisorSpec& spec) {
  spec.is_pattern = !io["topicPattern"].is_null();
  if (spec.is_pattern == !io["topic"].is_null()) io.invalid("needs either topic or topicPattern");
  if (spec.is_pattern) {
    spec.source = io["topicPattern"].text();
    io["topicPattern"].parsed([](const std::string& text) { matching_topics(text, {}); });
    return;
  }
  spec.source = io["topic"].text();
  const auto is_legal = [](char c) {
    return is_ascii_letter(c) || std::string_view("0123456789._-").contains(c);
  };
  if (spec.source.empty() || spec.source.size() > kTopicBytesMax ||
      !std::ranges::all_of(spec.source, is_legal)) {
    io["topic"].reject("a name of letters, digits, dots, underscores and hyphens");
  }
}

void parse_rejection(const JsonField& io, SupervisorSpec& spec) {
  spec.late_period = parse_period(io["lateMessageRejectionPeriod"], 0);
  spec.early_period = parse_period(io["earlyMessageRejectionPeriod"], 0);
  const JsonField start = io["lateMessageRejectionStartDateTime"];
  if (start.is_null()) return;
  if (spec.late_period) start.invalid("cannot be used with lateMessageRejectionPeriod");
  spec.late_start = start.time();
}

void parse_io_config(const JsonField& io, SupervisorSpec& spec) {
  io.refuse({"serverPriorityToReplicas", "configOverrides", "boundedStreamConfig",
             "headerBasedFilterConfig"});
  io["autoScalerConfig"].refuse({"enableTaskAutoScaler"});
  parse_source(io, spec);
  spec.consumer = parse_consumer_properties(io["consumerProperties"]);

  const JsonField format = io["inputFormat"].required();
  if (format["type"].text() == "kafka") spec.envelope = parse_envelope_format(format);
  spec.format = parse_message_format(spec.envelope ? format["valueFormat"].required() : format);

  spec.use_earliest_offset = io["useEarliestOffset"].flag_or(false);
  spec.task_count = parse_task_count(io["taskCount"]);
  spec.replicas = parse_task_count(io["replicas"]);
  spec.task_duration =
      parse_period(io["taskDuration"], kMillisPerSecond).value_or(spec.task_duration);
  spec.survey_period = std::clamp(parse_period(io["period"]).value_or(kSurveyPeriodMax),
                                  kSurveyPeriodMin, kSurveyPeriodMax);
  parse_rejection(io, spec);
}

// Its other fields tune a JVM or choose encodings, and change no answer.
void parse_tuning(const JsonField& tuning, SupervisorSpec& spec) {
  std::size_t& rows = spec.schema.sink.rows_per_segment;
  rows = tuning["maxRowsPerSegment"].integer_or(static_cast<std::int64_t>(rows), 1);
  if (!tuning["maxTotalRows"].is_null()) spec.total_rows_max = tuning["maxTotalRows"].integer(1);
  spec.hand_off_period = parse_period(tuning["intermediateHandoffPeriod"]);
  spec.resets_offsets = tuning["resetOffsetAutomatically"].flag_or(false);
  if (const auto most = parse_bad_rows_max(tuning)) spec.bad_rows_max = *most;
}

SupervisorSpec parse_spec(const json::value& root) {
  const JsonField given(&root, "");
  if (given["type"].text() != "kafka") given["type"].unsupported("kafka");
  const JsonField sections = given["spec"].is_null() ? given : given["spec"];
  SupervisorSpec spec = {.suspended = given["suspended"].flag_or(false),
                         .schema = parse_data_schema(sections["dataSchema"].required())};
  spec.id = given["id"].text_or(spec.schema.datasource);
  if (spec.id.empty() || spec.id.size() > kTopicBytesMax || spec.id.contains('/') ||
      spec.id == "history") {
    fail(ErrorKind::kInvalidInput,
         "A supervisor's id must have 1 to {} bytes and no slash, and cannot be \"history\".",
         kTopicBytesMax);
  }
  parse_io_config(sections["ioConfig"].required(), spec);
  parse_tuning(sections["tuningConfig"], spec);
  return spec;
}

json::value parse_spec_json(std::string_view text) {
  return parse_json(text, "The supervisor's spec");
}

}  // namespace

std::string SupervisorSpec::stream() const {
  return supervisor_stream(id);
}

Interval SupervisorSpec::accepted_times(Millis made_at) const {
  return {.start = late_period ? made_at - *late_period : late_start.value_or(kEternity.start),
          .end = early_period ? made_at + task_duration + *early_period + 1 : kEternity.end};
}

std::string supervisor_stream(std::string_view id) {
  return fmt::format("kafka/{}", id);
}

json::object normalise_supervisor_spec(std::string_view given_json) {
  json::value root = parse_spec_json(given_json);
  const SupervisorSpec spec = parse_spec(root);
  json::object& given = root.as_object();
  json::object& sections = given["spec"].is_null() ? given : given["spec"].as_object();
  json::object kept;
  for (const std::string_view section : kSections) {
    if (!sections[section].is_null()) kept[section] = sections[section];
  }
  return {{"type", "kafka"},
          {"id", spec.id},
          {"spec", std::move(kept)},
          {"context", given["context"]},
          {"suspended", spec.suspended}};
}

SupervisorSpec parse_supervisor_spec(std::string_view spec_json) {
  return parse_spec(parse_spec_json(spec_json));
}

// Druid shows the sections twice.
json::object shown_supervisor_spec(std::string_view spec_json) {
  json::object shown = std::move(parse_spec_json(spec_json).as_object());
  redact_secrets(consumer_properties_in(shown));
  const json::object sections = shown.at("spec").as_object();
  shown.insert(sections.begin(), sections.end());
  return shown;
}

json::object& consumer_properties_in(json::object& spec) {
  return spec.at("spec").at_pointer("/ioConfig/consumerProperties").as_object();
}

}  // namespace ogham
