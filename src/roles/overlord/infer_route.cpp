#include <array>
#include <functional>
#include <ranges>
#include <string>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/value.hpp>

#include "formats/excerpt.h"
#include "formats/json_field.h"
#include "ingest/infer/input.h"
#include "ingest/infer/samples.h"
#include "ingest/infer/spec.h"
#include "ingest/kafka/consumer_properties.h"
#include "ingest/task_spec.h"
#include "roles/overlord/task_rights.h"
#include "roles/overlord/task_routes.h"

// Works out an input's format and schema, as `ogham ingest` does.

namespace ogham {
namespace {

namespace json = boost::json;

constexpr Millis kTimeout = 5 * kMillisPerMinute;
constexpr Millis kTopicTimeout = 20 * kMillisPerSecond;

// Inference words its advice for the command line.
constexpr auto kFieldsOfFlags =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"--time-column", "timeColumn"},
                                                                  {"--time-format", "timeFormat"},
                                                                  {"--decimal-mark", "decimalMark"},
                                                                  {"--encoding", "encoding"},
                                                                  {"--type", "types"}});

std::string with_fields_for_flags(std::string message) {
  for (const auto& [flag, field] : kFieldsOfFlags)
    boost::algorithm::replace_all(message, flag, field);
  return message;
}

FormatHints read_format_hints(const JsonField& request) {
  FormatHints hints = {.type = request["format"].text_or(""),
                       .encoding = request["encoding"].text_or(""),
                       .decimal_mark = request["decimalMark"].text_or(""),
                       .delimiter = request["delimiter"].text_or(""),
                       .has_header = request["header"].flag_or(false),
                       .columns = request["columns"].texts()};
  constexpr std::array kFormats = {"", "json", "csv", "tsv", "parquet", "orc", "arrow"};
  if (!std::ranges::contains(kFormats, hints.type)) {
    request["format"].reject("json, csv, tsv, parquet, orc or arrow");
  }
  if (!std::ranges::contains(std::array{"", ",", "."}, hints.decimal_mark)) {
    request["decimalMark"].reject("a comma or a point");
  }
  if (const JsonField lines = request["skipLines"]; !lines.is_null())
    hints.skipped_lines = lines.integer(0);
  return hints;
}

std::map<std::string, Type> stored_types(MetadataStore& metadata, const std::string& datasource) {
  std::map<std::string, Type> types;
  for (const SegmentRecord& segment : metadata.used_segments(datasource)) {
    if (!segment.fields) continue;
    for (const Field& field : *segment.fields) {
      if (!std::ranges::contains(kDimensionTypes, field.type)) continue;
      Type& type = types.try_emplace(field.name, field.type).first->second;
      type = widen(type, field.type);
    }
  }
  return types;
}

SchemaHints read_schema_hints(const JsonField& request, MetadataStore& metadata) {
  SchemaHints hints = {.time_column = request["timeColumn"].text_or(""),
                       .time_format = request["timeFormat"].text_or(""),
                       .no_time = request["noTime"].flag_or(false),
                       .replaces = request["replace"].flag_or(false),
                       .stored_types = stored_types(metadata, request["dataSource"].text_or(""))};
  for (const std::string& column : request["types"].field_names()) {
    const JsonField given = request["types"][column];
    const auto* type = std::ranges::find(kDimensionTypes, given.text(), type_name);
    if (type == kDimensionTypes.end()) {
      given.reject("string, long, float, double, an array<> of one of those, or json");
    }
    hints.types.emplace(column, *type);
  }
  return hints;
}

class Inference {
 public:
  Inference(const JsonField& request, const OverlordSurroundings& around, HttpExchange& exchange)
      : around_(around),
        exchange_(exchange),
        hints_{.format = read_format_hints(request),
               .schema = read_schema_hints(request, around.metadata)} {}

  json::object of_files(const JsonField& given) const {
    const InputSource source = parse_input_source(given);
    if (std::holds_alternative<DruidSource>(source)) given["type"].unsupported("a source of files");
    const SourceContext context = {
        .access = around_.access,
        .cancellation = deadline_,
        .scratch_folder = around_.scratch_folder,
        .open_upload = std::bind_front(&Uploads::open, &around_.uploads)};
    const std::vector<InputItem> items = list_items(source, context);
    const bool is_remote = std::holds_alternative<HttpSource>(source) ||
                           std::holds_alternative<S3Source>(source) ||
                           std::holds_alternative<HdfsSource>(source);
    if (!is_remote) return infer(open_items(source, items, context), true);
    const FileSample sample = sample_file(source, items.front(), context);
    return infer({sample.file}, sample.is_whole && items.size() == 1);
  }

  json::object of_topic(const JsonField& request) const {
    const std::string topic = request["topic"].text();
    const KafkaProperties properties = resolve_properties(
        parse_consumer_properties(request["consumerProperties"].required()),
        {.variables = around_.access.variables, .read_roots = around_.access.read_roots});
    const std::string lines = sample_topic(properties, topic, Cancellation(kTopicTimeout));
    json::object reply =
        infer({{.name = topic, .open = [&] { return stream_text(lines); }}}, false);
    reply["sample"] = valid_lines(lines);
    return reply;
  }

 private:
  /// JSON cannot carry those that are not UTF-8.
  static std::string valid_lines(std::string_view text) {
    std::string kept;
    for (const auto range : text | std::views::split('\n')) {
      const std::string_view line(range);
      if (!line.empty() && is_valid_utf8(line)) kept.append(line).append("\n");
    }
    return kept;
  }

  json::object infer(const std::vector<InputFile>& files, bool is_whole) const {
    WorkerPool this_thread(1);
    const InferredInput input =
        infer_input(files, hints_, this_thread, [&](std::uint64_t /*rows*/) {
          deadline_.check();
          if (exchange_.client_gone()) fail(ErrorKind::kCancelled, "The client has gone.");
        });
    json::object remarks;
    for (const InferredColumn& column : input.schema.columns) {
      if (!column.remark.empty()) remarks[column.field.name] = column.remark;
    }
    json::array warnings;
    for (const std::string& warning : input.schema.warnings) {
      warnings.emplace_back(with_fields_for_flags(warning));
    }
    return {{"inputFormat", input_format_json(input.format)},
            {"timestampSpec", timestamp_spec_json(input.schema.time)},
            {"dimensionsSpec", dimensions_spec_json(input.schema.columns)},
            {"segmentGranularity", input.schema.segment_granularity},
            {"description", describe_format(input.format)},
            {"remarks", std::move(remarks)},
            {"warnings", std::move(warnings)},
            {"rows", input.rows},
            {"complete", is_whole}};
  }

  const OverlordSurroundings& around_;
  HttpExchange& exchange_;
  InputHints hints_;
  Cancellation deadline_{kTimeout};
};

}  // namespace

void add_infer_route(Routes& routes, const OverlordSurroundings& around) {
  routes.add("POST", "/ogham/v1/infer", [around](HttpExchange& exchange, const std::string&) {
    const json::value body = parse_json(exchange.read_body(), "The body");
    const JsonField request(&body, "");
    const Caller& caller = *exchange.caller();
    if (!request["dataSource"].text_or("").empty()) caller.check_read(request["dataSource"].text());
    if (!request["topic"].is_null()) caller.check_external();
    check_may_read_source(caller, request["inputSource"]);
    const Inference inference(request, around, exchange);
    try {
      reply_json(exchange, request["topic"].is_null()
                               ? inference.of_files(request["inputSource"].required())
                               : inference.of_topic(request));
    } catch (const Error& error) {
      throw Error(error.kind(), with_fields_for_flags(error.what()));
    }
  });
}

}  // namespace ogham
