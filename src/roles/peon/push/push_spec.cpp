#include "roles/peon/push/push_spec.h"

#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "formats/json_field.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kKeysMax = 200'000;  // They are stored with every publication.

constexpr std::string_view kDiscoveringSchema =
    R"({"dimensionsSpec": {"useSchemaDiscovery": true}, "granularitySpec": {"rollup": false}})";

PushTuning parse_tuning(const JsonField& given) {
  given.refuse({"maxParseExceptions", "partitionsSpec"});
  PushTuning tuning;
  if (const JsonField period = given["intermediateHandoffPeriod"]; !period.is_null()) {
    tuning.age_max =
        period.parsed([](const std::string& text) { return Period::parse(text).shift(0, 1); });
    if (tuning.age_max <= 0) period.invalid("must be longer than zero");
  }
  tuning.rows_max = given["maxTotalRows"].integer_or(static_cast<std::int64_t>(tuning.rows_max), 1);
  const JsonField keys = given["maxIdempotencyKeys"];
  tuning.keys_max = keys.integer_or(static_cast<std::int64_t>(tuning.keys_max), 1);
  if (tuning.keys_max > kKeysMax) keys.reject(fmt::format("at most {}", kKeysMax));
  return tuning;
}

}  // namespace

PushSpec::PushSpec(std::string datasource, std::string_view json)
    : datasource_(std::move(datasource)) {
  const json::value root = parse_json(json, "The spec");
  if (!root.is_object()) fail(ErrorKind::kInvalidInput, "The spec must be a JSON object.");
  const JsonField given(&root, "");
  for (const std::string& name : given.field_names()) {
    if (name == "dataSchema" || name == "tuningConfig") continue;
    given[name].invalid("is not a part of the spec, which has a dataSchema and a tuningConfig");
  }
  const JsonField schema = given["dataSchema"];
  if (schema["dataSource"].text_or(datasource_) != datasource_) {
    schema["dataSource"].invalid("must be the datasource in the path, or be left out");
  }
  json_ = json::serialize(root);
  tuning_ = parse_tuning(given["tuningConfig"]);

  const DataSchema parsed = make_schema(std::nullopt);
  sink_ = parsed.sink;
  sink_.rows_per_segment = given["tuningConfig"]["maxRowsPerSegment"].integer_or(
      static_cast<std::int64_t>(sink_.rows_per_segment), 1);
  if (!schema["timestampSpec"].is_null()) {
    time_column_ = {.name = parsed.rows.time_field, .format = parsed.rows.time_format.name()};
  }
}

DataSchema PushSpec::make_schema(const std::optional<TimeColumn>& time_column) const {
  json::value schema = parse_json(json_, "The spec").as_object()["dataSchema"];
  if (schema.is_null()) schema = json::parse(kDiscoveringSchema);
  json::object& fields = schema.as_object();
  fields["dataSource"] = datasource_;
  if (fields["timestampSpec"].is_null()) {
    const TimeColumn column =
        time_column.value_or(TimeColumn{.name = std::string(kTimeColumn), .format = "auto"});
    fields["timestampSpec"] = {{"column", column.name}, {"format", column.format}};
  }
  return parse_data_schema(JsonField(&schema, "dataSchema"));
}

std::shared_ptr<const StreamParser> PushSpec::parser_for(const LogLabel& label) const {
  const std::scoped_lock lock(mutex_);
  if (!parser_ || label.time_column != parsed_last_.time_column ||
      label.only_lines != parsed_last_.only_lines) {
    parser_ = std::make_shared<StreamParser>(make_schema(label.time_column),
                                             JsonFormat{.only_lines = label.only_lines});
    parsed_last_ = label;
  }
  return parser_;
}

StreamRows PushSpec::read(const LogLabel& label, std::string_view text, WorkerPool& pool) const {
  if (text.empty()) return {};
  // Where other rows have a time, one that lacks it is rejected rather than given a wrong one.
  std::optional<Millis> missing_time;
  if (!time_column_ && !label.time_column) missing_time = label.arrived_at;
  const StreamMessage message = {.text = text};
  return parser_for(label)->parse({&message, 1}, pool, missing_time);
}

}  // namespace ogham
