#include "ingest/task_spec.h"

#include <algorithm>

#include <boost/json/value.hpp>

#include "formats/encoding.h"
#include "formats/json_field.h"
#include "ingest/query/druid_source.h"

namespace ogham {
namespace {

LocalSource parse_local_source(const JsonField& given) {
  LocalSource source{.base_dir = given["baseDir"].text_or(""), .files = given["files"].texts()};
  if (!source.base_dir.empty()) source.filter = given["filter"].text();
  if (source.base_dir.empty() && source.files.empty()) given.invalid("needs a baseDir or files");
  return source;
}

UploadSource parse_upload_source(const JsonField& given) {
  UploadSource source;
  for (const JsonField& file : given["files"].items()) {
    const std::string id = file["upload"].text();
    source.files.push_back({.id = id, .name = file["name"].text_or(id)});
  }
  if (source.files.empty()) given["files"].invalid("must list at least one upload");
  return source;
}

std::string parse_encoding(const JsonField& given) {
  if (!given.is_null()) given.parsed(check_encoding);
  return given.text_or("");
}

char parse_decimal_mark(const JsonField& given) {
  if (given.is_null()) return 0;
  if (given.text() != "," && given.text() != ".") given.reject("a comma or a point");
  return given.text().front();
}

DelimitedFormat parse_delimited_format(const JsonField& given, bool is_csv) {
  given.refuse({"tryParseNumbers", "flattenSpec"});
  DelimitedFormat format{
      .delimiter = given["delimiter"].text_or(is_csv ? "," : "\t"),
      .quoted = is_csv,
      .list_delimiter = given["listDelimiter"].text_or("\x01"),
      .skipped_lines = static_cast<std::size_t>(given["skipHeaderRows"].integer_or(0, 0)),
      .decimal_mark = parse_decimal_mark(given["decimalMark"]),
      .encoding = parse_encoding(given["encoding"])};
  for (const std::string& name : given["headerAliases"].field_names()) {
    format.header_aliases[name] = given["headerAliases"][name].text();
  }
  if (format.delimiter.empty() || format.delimiter.find_first_of("\r\n\"") != std::string::npos) {
    given["delimiter"].invalid("must not be empty, nor hold a line break or a quotation mark");
  }
  if (format.list_delimiter == format.delimiter && !given["listDelimiter"].is_null()) {
    given["listDelimiter"].invalid("must differ from the delimiter");
  }
  if (given["findColumnsFromHeader"].flag_or(given["hasHeaderRow"].flag_or(false))) return format;

  format.columns = given["columns"].texts();
  if (format.columns.empty()) given.invalid("needs columns, or findColumnsFromHeader set to true");
  if (std::set(std::from_range, format.columns).size() < format.columns.size()) {
    given["columns"].invalid("must not repeat a name");
  }
  return format;
}

}  // namespace

InputSource parse_input_source(const JsonField& given) {
  given.refuse({"systemFields"});
  const std::string type = given["type"].text();
  if (type == "local") return parse_local_source(given);
  if (type == "inline") return InlineSource{.data = given["data"].text()};
  if (type == "upload") return parse_upload_source(given);
  if (type == "druid") return parse_druid_source(given);
  if (type == "http") return HttpSource::parse(given);
  if (type == "s3") return S3Source::parse(given);
  if (type == "hdfs") return HdfsSource::parse(given);
  given["type"].unsupported("local, inline, upload, druid, http, s3 or hdfs");
}

TaskSummary summarise_basics(const JsonField& task, std::string datasource, std::int64_t priority) {
  TaskSummary summary = {.type = task["type"].text(),
                         .datasource = std::move(datasource),
                         .priority = task["context"]["priority"].integer_or(
                             priority, std::numeric_limits<std::int64_t>::min())};
  if (!task["id"].is_null()) summary.id = task["id"].text();
  return summary;
}

InputFormat parse_input_format(const JsonField& given) {
  const std::string type = given["type"].text();
  if (type == "csv" || type == "tsv") return parse_delimited_format(given, type == "csv");
  if (std::optional<ColumnarFormat> columnar = ColumnarFormat::named(type)) {
    given.refuse({"encoding", "decimalMark", "headerAliases"});
    columnar->binary_as_string = given["binaryAsString"].flag_or(false);
    columnar->flatten = parse_flatten_spec(given["flattenSpec"]);
    return *columnar;
  }
  if (type != "json") given["type"].unsupported("json, csv, tsv, parquet, orc or arrow");
  given.refuse({"featureSpec", "decimalMark", "headerAliases"});
  return JsonFormat{.only_lines = given["assumeNewlineDelimited"].flag_or(false),
                    .flatten = parse_flatten_spec(given["flattenSpec"]),
                    .encoding = parse_encoding(given["encoding"])};
}

InputFormat parse_message_format(const JsonField& given) {
  const std::string type = given["type"].text();
  if (type != "json" && type != "csv" && type != "tsv")
    given["type"].unsupported("json, csv or tsv");
  given.refuse({"encoding"});
  return parse_input_format(given);
}

TaskSpec parse_task(const JsonField& given, const Formula::LookUp& look_up) {
  const std::string type = given["type"].text();
  if (type != "index_parallel" && type != "index")
    given["type"].unsupported("index_parallel, index, compact, kill or undo");
  const JsonField spec = given["spec"].required();
  const JsonField io = spec["ioConfig"].required();
  io.refuse({"firehose"});

  TaskSpec task{.schema = parse_data_schema(spec["dataSchema"].required(), look_up),
                .source = parse_input_source(io["inputSource"].required())};
  task.format = std::holds_alternative<DruidSource>(task.source)
                    ? JsonFormat{.only_lines = true}
                    : parse_input_format(io["inputFormat"].required());
  task.summary = summarise_basics(given, task.schema.datasource);
  task.summary.append = io["appendToExisting"].flag_or(false);
  task.summary.intervals = task.schema.rows.intervals;
  task.summary.drops_existing = io["dropExisting"].flag_or(false);
  if (task.summary.drops_existing && (task.summary.append || task.summary.intervals.empty())) {
    io["dropExisting"].invalid("needs granularitySpec.intervals, and appendToExisting to be false");
  }
  parse_tuning_config(spec["tuningConfig"], task);
  task.summary.supervises = type == "index_parallel" && task.subtasks.concurrent_max > 1 &&
                            !std::holds_alternative<InlineSource>(task.source) &&
                            !std::holds_alternative<DruidSource>(task.source);
  if (const auto* uploads = std::get_if<UploadSource>(&task.source)) {
    for (const UploadSource::Upload& upload : uploads->files)
      task.summary.uploads.push_back(upload.id);
  }
  return task;
}

TaskSpec parse_task(std::string_view task_json, const Formula::LookUp& look_up) {
  const boost::json::value task = parse_json(task_json, "The task");
  return parse_task(JsonField(&task, ""), look_up);
}

}  // namespace ogham
