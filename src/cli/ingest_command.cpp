#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <thread>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/ingest_run.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "ingest/infer/input.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

struct IngestOptions {
  IngestPlan plan;
  FormatHints format;
  SchemaHints schema;
  std::vector<std::string> types;
  std::string url;
  bool dry_run = false;
  bool follow = false;
};

std::pair<std::string, Type> parse_type_flag(const std::string& flag) {
  const std::size_t equals = flag.rfind('=');
  for (const Type type : kDimensionTypes) {
    if (equals != std::string::npos &&
        equal_ignoring_case(flag.substr(equals + 1), type_name(type))) {
      return {flag.substr(0, equals), type};
    }
  }
  fail(ErrorKind::kInvalidInput,
       "--type takes a column and one of string, long, float, double, an array<> of one of those, "
       "or json, as in zip=string, not "
       "\"{}\".",
       flag);
}

InputFile local_file(const std::string& path) {
  if (path == "-") {
    fail(ErrorKind::kInvalidInput, "Add --follow to push JSON lines from standard input.");
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail_io("open", path);
  if (S_ISDIR(status.st_mode))
    fail(ErrorKind::kInvalidInput, "{0} is a folder. Name its files, as in {0}/*.", path);
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::kInvalidInput,
         "{} is not a regular file, and so cannot be read twice. Save it as one first.", path);
  }
  return {.name = path, .open = [path] { return stream_file(File::open_for_reading(path)); }};
}

void ingest(IngestOptions& options) {
  IngestPlan& plan = options.plan;
  check_datasource_name(plan.datasource);
  if (options.format.delimiter == "\\t" || options.format.delimiter == "tab")
    options.format.delimiter = "\t";
  for (const std::string& flag : options.types) options.schema.types.insert(parse_type_flag(flag));
  options.schema.replaces = plan.replace;

  std::vector<InputFile> files;
  files.reserve(plan.files.size());
  for (const std::string& path : plan.files) files.push_back(local_file(path));
  if (!options.dry_run)
    options.schema.stored_types = fetch_column_types(plan.datasource, options.url);
  WorkerPool pool(std::max(1U, std::thread::hardware_concurrency()));
  InferredInput input = infer_input(
      files, {.format = options.format, .schema = options.schema}, pool,
      [](std::uint64_t rows) { show_progress("Inferring types: " + count_of(rows, "row")); });
  show_progress("");
  plan.format = std::move(input.format);
  plan.compression = std::move(input.compression);
  plan.schema = std::move(input.schema);

  for (const std::string& line : plan.describe()) fmt::println("{}", line);
  std::fflush(stdout);
  for (const std::string& warning : plan.schema.warnings) {
    fmt::println(stderr, "Warning: {}", printable(warning));
  }
  // A bad flag is better found before the upload than after it.
  summarise_task(plan.task_json(plan.files));
  if (!options.dry_run) run_ingest_plan(plan, input.rows, options.url);
}

void follow(const IngestOptions& options, const CLI::App& command) {
  check_datasource_name(options.plan.datasource);
  if (options.plan.files != std::vector<std::string>{"-"}) {
    fail(ErrorKind::kInvalidInput,
         "--follow reads standard input, so give - as the only file, as in `tail -F FILE | ogham "
         "ingest - --into NAME --follow`.");
  }
  const std::set<std::string> usable = {"FILE",  "--into",        "--follow",
                                        "--url", "--time-column", "--time-format"};
  for (const CLI::Option* given : command.parse_order()) {
    const std::string name = given->get_name();
    if (usable.contains(name) || (name == "--format" && options.format.type == "json")) continue;
    fail(ErrorKind::kInvalidInput,
         "{} does not go with --follow, which pushes JSON lines by the datasource's stored spec.",
         name);
  }
  follow_standard_input({.datasource = options.plan.datasource,
                         .url = options.url,
                         .time_column = options.schema.time_column,
                         .time_format = options.schema.time_format});
}

void add_format_options(CLI::App& command, FormatHints& hints) {
  command.option_defaults()->group("Format (inferred unless given)");
  command
      .add_option(
          "--format", hints.type,
          "json; csv, whose fields may be quoted; tsv, whose fields are not; parquet, orc or arrow")
      ->check(CLI::IsMember({"json", "csv", "tsv", "parquet", "orc", "arrow"}));
  command.add_option("--encoding", hints.encoding,
                     "That of text which is not UTF-8, such as UTF-16, GBK or Windows-1252");
  command
      .add_option("--decimal-mark", hints.decimal_mark,
                  "In CSV and TSV: , for numbers like 1.234,5 or . for those like 1,234.5")
      ->check(CLI::IsMember({",", "."}));
  command.add_option("--delimiter", hints.delimiter, "What separates fields, such as ';' or tab");
  command
      .add_option("--skip-lines", hints.skipped_lines,
                  "How many lines come before the header or the data")
      ->check(CLI::NonNegativeNumber);
  CLI::Option* header =
      command.add_flag("--header", hints.has_header, "The first row names the columns");
  command
      .add_option("--columns", hints.columns,
                  "Names for the columns of files without a header, as in a,b,c")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(header);
}

void add_schema_options(CLI::App& command, IngestOptions& options) {
  SchemaHints& hints = options.schema;
  command.option_defaults()->group("Columns (inferred unless given)");
  command
      .add_option(
          "--type", options.types,
          "COLUMN=string, long, float, double, array<string> and so on, or json; may be repeated")
      ->allow_extra_args(false);
  CLI::Option* column = command.add_option("--time-column", hints.time_column,
                                           "The column that holds each row's time");
  CLI::Option* format = command.add_option(
      "--time-format", hints.time_format,
      "iso, posix, millis, micro, nano, auto, or a Joda-Time pattern such as 'dd/MM/yyyy HH:mm'");
  command.add_flag("--no-time", hints.no_time, "Use no column as the time")
      ->excludes(column)
      ->excludes(format);
  command.add_option("--segment-granularity", hints.segment_granularity,
                     "The length of a time chunk: hour, day, month, year and so on");
}

void add_layout_options(CLI::App& command, IngestPlan& plan) {
  command.option_defaults()->group("Segments and subtasks");
  const auto add_columns = [&](const char* flag, auto& columns, const char* help) {
    return command.add_option(flag, columns, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs("--replace");
  };
  add_columns(
      "--range-by", plan.range_columns,
      "Divide each chunk by ranges of these columns, so that filters on them skip segments");
  add_columns("--hash-by", plan.hash_columns, "Divide each chunk by a hash of these columns")
      ->excludes("--range-by");
  command.add_option("--segment-rows", plan.segment_rows, "How many rows a segment should have")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command
      .add_option("--subtasks", plan.subtasks, "Share the work among this many subtasks at once")
      ->check(CLI::PositiveNumber);
}

}  // namespace

void add_ingest_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("ingest", "Load JSON, CSV, TSV, Parquet, ORC or Arrow files");
  const auto options = std::make_shared<IngestOptions>();
  IngestPlan& plan = options->plan;
  command.add_option("FILE", plan.files, "The files to load, or - with --follow")->required();
  command.add_option("--into", plan.datasource, "The datasource, which is created if need be")
      ->required();
  command.add_flag("--replace", plan.replace,
                   "Instead of appending, overwrite every time chunk (a day, unless "
                   "--segment-granularity says otherwise) "
                   "in which the files have a row. Other chunks stay as they are");
  command
      .add_option("--max-bad-rows", plan.bad_rows_max,
                  "Load nothing if more rows than this are bad")
      ->check(CLI::NonNegativeNumber);
  command.add_flag("--dry-run", options->dry_run, "Only say what would be chosen");
  command.add_flag("--follow", options->follow,
                   "Push the JSON lines of standard input as they come, until it ends or Ctrl-C");
  add_url_option(command, options->url);
  add_format_options(command, options->format);
  add_schema_options(command, *options);
  add_layout_options(command, plan);
  command.callback(
      [options, &command] { options->follow ? follow(*options, command) : ingest(*options); });
}

}  // namespace ogham
