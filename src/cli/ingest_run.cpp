#include "cli/ingest_run.h"

#include <algorithm>
#include <cstdio>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/stopwatch.h"
#include "cli/api_client.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

std::string upload(HttpClient& client, const std::string& path) {
  File file = File::open_for_reading(path);
  const std::uint64_t size = file.size();
  std::uint64_t sent = 0;
  Stopwatch since_shown;
  const auto send = [&](char* buffer, std::size_t capacity) {
    // A file that is still growing is sent as far as it went.
    const std::size_t count = file.read(buffer, std::min(capacity, size - sent));
    sent += count;
    if (since_shown.millis() >= kProgressInterval) {
      since_shown.lap();
      show_progress(fmt::format("Sending: {} of {}", format_bytes(sent), format_bytes(size)));
    }
    return count;
  };
  return text_of(call_for_json(client, {.method = "POST",
                                        .path = "/ogham/v1/uploads",
                                        .content_type = "application/octet-stream",
                                        .upload = send,
                                        .upload_size = size})
                     .at("upload"));
}

void print_outcome(const IngestPlan& plan, const TaskReport& report) {
  std::string counts = fmt::format("Read {}: {} stored", count_of(report.read(), "row"),
                                   fmt::group_digits(report.stored()));
  if (const std::uint64_t flawed = report.rows("processedWithError"); flawed > 0) {
    counts += fmt::format(" ({} with a bad value)", fmt::group_digits(flawed));
  }
  if (const std::uint64_t empty = report.rows("thrownAway"); empty > 0)
    counts += fmt::format(", {} empty", fmt::group_digits(empty));
  fmt::println("{}, {} rejected.", counts, fmt::group_digits(report.rows("unparseable")));
  if (report.stored() == 0) fail(ErrorKind::kInvalidInput, "No row could be stored.");
  fmt::println("{} \"{}\": {}, {}.", plan.replace ? "Replaced those chunks of" : "Added to",
               printable(plan.datasource), count_of(report.number("segmentsWritten"), "segment"),
               format_bytes(report.number("bytesWritten")));
}

}  // namespace

std::map<std::string, Type> fetch_column_types(const std::string& datasource,
                                               const std::string& url) {
  HttpClient client = connect_to(url);
  call_api(client, {.path = "/status"});
  const json::object request = {
      {"query", fmt::format("SELECT * FROM \"{}\" LIMIT 0",
                            boost::algorithm::replace_all_copy(datasource, "\"", "\"\""))},
      {"header", true},
      {"typesHeader", true}};
  const HttpReply reply =
      client.send({.method = "POST", .path = "/druid/v2/sql", .body = json::serialize(request)});
  std::map<std::string, Type> types;
  if (!reply.ok()) return types;
  const json::value rows = json::parse(reply.body);
  for (const auto& [name, column] : rows.at(0).as_object()) {
    for (const Type type : kDimensionTypes) {
      if (text_of(column.at("type")) == type.native_name()) types.emplace(name, type);
    }
  }
  return types;
}

void run_ingest_plan(const IngestPlan& plan, std::uint64_t rows, const std::string& url) {
  HttpClient client = connect_to(url);
  std::vector<std::string> uploads;
  uploads.reserve(plan.files.size());
  for (const std::string& path : plan.files) uploads.push_back(upload(client, path));

  const auto describe_progress = [rows](const TaskReport& report) {
    if (report.read() >= rows) return std::string("Writing segments");
    return fmt::format("Loading: {}% of {}", report.read() * 100 / rows, count_of(rows, "row"));
  };
  const TaskReport report = run_task(
      client, {.method = "POST", .path = "/druid/indexer/v1/task", .body = plan.task_json(uploads)},
      "The load failed.", describe_progress);
  print_outcome(plan, report);
}

}  // namespace ogham
