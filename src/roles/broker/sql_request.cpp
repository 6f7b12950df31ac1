#include "roles/broker/sql_request.h"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "base/time_text.h"
#include "formats/row_problem.h"
#include "net/http_exchange.h"
#include "roles/broker/json_fields.h"
#include "roles/random_id.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kJsonDepthMax = 1000;
constexpr std::size_t kQueryIdBytesMax = 1024;

struct ParameterType {
  std::string_view name;
  Type type;
};

constexpr std::array kParameterTypes = std::to_array<ParameterType>({
    {"VARCHAR", kStringType},
    {"CHAR", kStringType},
    {"BIGINT", kLongType},
    {"INTEGER", kLongType},
    {"SMALLINT", kLongType},
    {"TINYINT", kLongType},
    {"DOUBLE", kDoubleType},
    {"DECIMAL", kDoubleType},
    {"REAL", kDoubleType},
    {"FLOAT", kFloatType},
    {"BOOLEAN", kBooleanType},
    {"TIMESTAMP", kTimestampType},
    {"DATE", kTimestampType},
});

/// Milliseconds as a JSON number, or ISO 8601. The field is present.
Millis read_time(const JsonFields& fields, std::string_view name, const TimeZone& zone) {
  const std::optional<Millis> time = fields.find(name)->is_number()
                                         ? fields.integer(name)
                                         : parse_iso_time(*fields.text(name), zone);
  if (!time || !kEternity.contains(*time)) fields.reject(name, "a time like 2024-01-31 08:00:00");
  return *time;
}

Value read_value(const JsonFields& parameter, Type type, const TimeZone& zone) {
  if (parameter.find("value") == nullptr) return {};
  if (type == kStringType) return *parameter.text("value");
  if (type == kLongType) return *parameter.integer("value");
  if (type == kBooleanType) return std::int64_t{*parameter.boolean("value")};
  if (type == kTimestampType) return read_time(parameter, "value", zone);
  const double number = *parameter.number("value");
  return type == kFloatType ? static_cast<float>(number) : number;
}

Expr read_parameter(const JsonFields& parameter, const TimeZone& zone) {
  const std::string name = ascii_upper(parameter.text("type").value_or(""));
  if (name == "ARRAY") fail(ErrorKind::kUnsupported, "ARRAY parameters are not supported.");
  const auto* known = std::ranges::find(kParameterTypes, name, &ParameterType::name);
  if (known == kParameterTypes.end()) {
    parameter.reject("type", "a SQL type such as VARCHAR, BIGINT, DOUBLE or TIMESTAMP");
  }
  return make_literal(read_value(parameter, known->type, zone), known->type);
}

IndexUse read_index_use(const JsonFields& context) {
  const std::string choice = ascii_lower(context.text("indexUse").value_or("auto"));
  if (choice == "auto") return IndexUse::kByCost;
  if (choice == "always") return IndexUse::kAlways;
  if (choice == "never") return IndexUse::kNever;
  context.reject("indexUse", "auto, always or never");
}

// Druid's other keys tune its own engines, and are ignored.
void read_context(const JsonFields& context, SqlRequest& request) {
  QueryOptions& options = request.options;
  options.id = context.text("sqlQueryId").value_or("");
  if (options.id.size() > kQueryIdBytesMax) context.reject("sqlQueryId", "at most 1,024 bytes");
  options.timeout = context.count("timeout").value_or(options.timeout);
  options.memory_bytes = context.count("maxMemoryBytes");
  options.index_use = read_index_use(context);
  request.outer_limit = context.count("sqlOuterLimit");
  request.skip_empty_buckets = context.boolean("skipEmptyBuckets");
  if (const auto zone = context.text("sqlTimeZone")) {
    request.result.time_zone = TimeZone::parse(*zone);
  }
  if (context.find("sqlCurrentTimestamp") != nullptr) {
    request.now = read_time(context, "sqlCurrentTimestamp", request.result.time_zone);
  }
  for (const std::string_view key : {"realtimeSegmentsOnly", "serializeDateTimeAsLong"}) {
    if (context.boolean(key).value_or(false)) {
      fail(ErrorKind::kUnsupported, "context.{} is not supported. Leave it out.", key);
    }
  }
}

SqlRequest read_json_request(std::string_view body) {
  boost::system::error_code error;
  const json::value root = json::parse(
      body, error, {}, {.max_depth = kJsonDepthMax, .numbers = json::number_precision::precise});
  if (error) fail(ErrorKind::kInvalidInput, "The body is not valid JSON: {}.", error.message());
  const JsonFields fields(root, "");

  std::optional<std::string> query = fields.text("query");
  if (!query) fields.reject("query", "the text of a SQL statement");
  SqlRequest request = {.query = std::move(*query)};
  request.result = {.format = parse_result_format(fields.text("resultFormat").value_or("object")),
                    .header = fields.boolean("header").value_or(false),
                    .types_header = fields.boolean("typesHeader").value_or(false),
                    .sql_types_header = fields.boolean("sqlTypesHeader").value_or(false)};
  if (const json::value* context = fields.find("context")) {
    read_context(JsonFields(*context, "context"), request);
  }
  if (const json::value* parameters = fields.find("parameters")) {
    if (!parameters->is_array()) fields.reject("parameters", "an array");
    for (const json::value& value : parameters->get_array()) {
      const JsonFields parameter(value, fmt::format("parameters[{}]", request.parameters.size()));
      request.parameters.push_back(read_parameter(parameter, request.result.time_zone));
    }
  }
  return request;
}

SqlRequest read_text_request(std::string query) {
  if (!is_valid_utf8(query)) fail(ErrorKind::kInvalidInput, "The query is not valid UTF-8.");
  if (query.starts_with('{')) {
    fail(ErrorKind::kInvalidInput, "To send JSON, set Content-Type to application/json.");
  }
  return {.query = std::move(query)};
}

SqlRequest read_request(std::string_view content_type, std::string body) {
  const std::string media = ascii_lower(content_type.substr(0, content_type.find_first_of("; ")));
  if (media == kJsonType || media.empty()) return read_json_request(body);
  if (media == "text/plain") return read_text_request(std::move(body));
  if (media == "application/x-www-form-urlencoded")
    return read_text_request(decode_form_text(body));
  fail(ErrorKind::kInvalidInput,
       "Content-Type must be application/json, text/plain or application/x-www-form-urlencoded.");
}

}  // namespace

SqlRequest parse_sql_request(std::string_view content_type, std::string body) {
  SqlRequest request = read_request(content_type, std::move(body));
  if (request.options.id.empty()) request.options.id = random_id();
  return request;
}

}  // namespace ogham
