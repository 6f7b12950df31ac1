#include "roles/broker/sql_request.h"

#include <utility>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/excerpt.h"
#include "formats/json_field.h"
#include "net/http_exchange.h"
#include "sql/empty_buckets.h"
#include "sql/request_fields.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::optional<std::int64_t> read_count(const JsonField& field) {
  return field.is_null() ? std::nullopt : std::optional(field.integer(0));
}

// Druid's other keys tune its own engines, and are ignored.
void apply_context(const JsonField& context, SqlRequest& request) {
  request.options = read_query_options(context, "sqlQueryId");
  request.outer_limit = read_count(context["sqlOuterLimit"]);
  if (const JsonField skip = context["skipEmptyBuckets"]; !skip.is_null()) {
    request.skip_empty_buckets = skip.flag();
  }
  request.top_n = {.by_aggregate = context["useApproximateTopN"].flag_or(true),
                   .by_key = context["useLexicographicTopN"].flag_or(false)};
  request.result.stringify_arrays = context["sqlStringifyArrays"].flag_or(true);
  if (const JsonField zone = context["sqlTimeZone"]; !zone.is_null()) {
    request.result.time_zone = TimeZone::parse(zone.text());
  }
  if (const JsonField now = context["sqlCurrentTimestamp"]; !now.is_null()) {
    request.now = read_time(now, request.result.time_zone);
  }
  for (const std::string_view key :
       {"realtimeSegmentsOnly", "serializeDateTimeAsLong", "sqlFinalizeOuterSketches"}) {
    if (context[key].flag_or(false)) {
      fail(ErrorKind::kUnsupported, "context.{} is not supported. Leave it out.", key);
    }
  }
}

/// What the query's SET statements say comes before the rest of the context.
void read_context(const json::value* given, SqlRequest& request) {
  const json::value context = context_with_settings(given, request.query);
  apply_context(JsonField(&context, "context"), request);
}

SqlRequest read_json_request(std::string_view body) {
  const json::value root = parse_json(body, "The body");
  const JsonField fields(&root, "");

  if (!fields["query"].is_text()) fields["query"].reject("the text of a SQL statement");
  SqlRequest request = {.query = fields["query"].text()};
  request.result = {.format = parse_result_format(fields["resultFormat"].text_or("object")),
                    .header = fields["header"].flag_or(false),
                    .types_header = fields["typesHeader"].flag_or(false),
                    .sql_types_header = fields["sqlTypesHeader"].flag_or(false)};
  read_context(root.as_object().if_contains("context"), request);
  request.parameters = read_parameters(fields["parameters"], request.result.time_zone);
  return request;
}

SqlRequest read_text_request(std::string query) {
  if (!is_valid_utf8(query)) fail(ErrorKind::kInvalidInput, "The query is not valid UTF-8.");
  if (query.starts_with('{')) {
    fail(ErrorKind::kInvalidInput, "To send JSON, set Content-Type to application/json.");
  }
  SqlRequest request = {.query = std::move(query)};
  read_context(nullptr, request);
  return request;
}

Plan limit_rows(Plan plan, std::optional<std::uint64_t> limit) {
  if (!limit || std::holds_alternative<AnalyzeStep>(plan.step)) return plan;
  Plan limited = {.step = LimitStep{.count = limit}, .fields = plan.fields};
  limited.inputs.push_back(std::move(plan));
  return limited;
}

}  // namespace

SqlRequest parse_sql_request(std::string_view content_type, std::string body) {
  const std::string media = ascii_lower(content_type.substr(0, content_type.find_first_of("; ")));
  if (media == kJsonMedia || media.empty()) return read_json_request(body);
  if (media == "text/plain") return read_text_request(std::move(body));
  if (media == "application/x-www-form-urlencoded")
    return read_text_request(decode_form_text(body));
  fail(ErrorKind::kInvalidInput,
       "Content-Type must be application/json, text/plain or application/x-www-form-urlencoded.");
}

Plan plan_request(const SqlRequest& request, const Catalog& catalog) {
  Plan plan = plan_sql(request.query, catalog,
                       {.time_zone = request.result.time_zone,
                        .current_time = request.now,
                        .parameters = request.parameters,
                        .top_n = request.top_n});
  if (request.skip_empty_buckets) {
    plan = treat_empty_buckets(std::move(plan), *request.skip_empty_buckets);
  }
  return limit_rows(std::move(plan), request.outer_limit);
}

}  // namespace ogham
