#include "cli/ingest_run.h"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/stopwatch.h"
#include "cli/api_client.h"
#include "cli/terminal.h"
#include "ingest/task_spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kProblemsShown = 10;
constexpr Millis kPollIntervalMax = 100;

volatile std::sig_atomic_t interrupted = 0;

/// A second Ctrl-C ends the program at once.
void note_interrupt(int signal) {
  interrupted = 1;
  std::signal(signal, SIG_DFL);
}

json::value call_for_json(HttpClient& client, const HttpCall& call) {
  boost::system::error_code error;
  json::value reply = json::parse(call_api(client, call), error);
  if (error)
    fail(ErrorKind::kUnavailable, "The reply to {} is not Ogham's. Check --url.", call.path);
  return reply;
}

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : "";
}

std::string upload(HttpClient& client, const std::string& path) {
  File file = File::open_for_reading(path);
  const std::uint64_t size = file.size();
  std::uint64_t sent = 0;
  Stopwatch since_shown;
  const auto send = [&](char* buffer, std::size_t capacity) {
    // A file that is still growing is sent as far as it went.
    const std::size_t count = file.read(buffer, std::min(capacity, size - sent));
    sent += count;
    if (since_shown.millis() >= kPollIntervalMax) {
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

/// The payload of a task's ingestionStatsAndErrors.
class Report {
 public:
  Report(HttpClient& client, const std::string& task_path) {
    // A task that has not started, or that failed to, may have no report.
    const HttpReply reply = client.send({.path = task_path + "/reports"});
    if (reply.ok()) reports_ = json::parse(reply.body);
  }

  std::uint64_t number(std::string_view pointer) const {
    const json::value* value = find(pointer);
    return value == nullptr ? 0 : value->to_number<std::uint64_t>();
  }

  std::uint64_t rows(std::string_view kind) const {
    return number(fmt::format("rowStats/buildSegments/{}", kind));
  }
  std::uint64_t stored() const { return rows("processed") + rows("processedWithError"); }
  std::uint64_t read() const { return stored() + rows("thrownAway") + rows("unparseable"); }

  std::span<const json::value> problems() const {
    const json::value* events = find("unparseableEvents/buildSegments");
    return events == nullptr ? std::span<const json::value>() : events->as_array();
  }

 private:
  const json::value* find(std::string_view pointer) const {
    boost::system::error_code absent;
    return reports_.find_pointer(fmt::format("/ingestionStatsAndErrors/payload/{}", pointer),
                                 absent);
  }

  json::value reports_;
};

/// Returns Druid's status object.
json::value wait_for_task(HttpClient& client, const std::string& task_path, std::uint64_t rows) {
  const Stopwatch stopwatch;
  while (true) {
    json::value status = call_for_json(client, {.path = task_path + "/status"}).at("status");
    if (status.at("status") != "RUNNING") return status;
    if (interrupted != 0) {
      interrupted = 0;
      call_api(client, {.method = "POST", .path = task_path + "/shutdown"});
    }
    const std::uint64_t read = Report(client, task_path).read();
    show_progress(
        read >= rows ? "Writing segments"
                     : fmt::format("Loading: {}% of {}", read * 100 / rows, count_of(rows, "row")));
    ::usleep(static_cast<useconds_t>(
        std::clamp<Millis>(stopwatch.millis() / 10, 2, kPollIntervalMax) * 1000));
  }
}

void print_problems(const Report& report) {
  const std::span<const json::value> shown =
      report.problems().first(std::min(report.problems().size(), kProblemsShown));
  for (const json::value& problem : shown) {
    fmt::println(stderr, "{} {}",
                 problem.at("errorType") == "unparseable" ? "Rejected:" : "Kept:    ",
                 printable(text_of(problem.at("details").at(0))));
  }
  const std::uint64_t bad_rows = report.rows("unparseable") + report.rows("processedWithError");
  if (bad_rows > shown.size())
    fmt::println(stderr, "... and more, {} in all.", count_of(bad_rows, "bad row"));
}

void print_outcome(const IngestPlan& plan, const Report& report) {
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

void show_progress(std::string_view text) {
  static const bool kIsTerminal = ::isatty(STDERR_FILENO) != 0;
  if (kIsTerminal) fmt::print(stderr, "\r\x1b[K{}", text);
}

std::map<std::string, Type> fetch_column_types(const std::string& datasource,
                                               const std::string& url) {
  HttpClient client(url, kNoServerAdvice);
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
  HttpClient client(url, kNoServerAdvice);
  std::vector<std::string> uploads;
  uploads.reserve(plan.files.size());
  for (const std::string& path : plan.files) uploads.push_back(upload(client, path));

  std::signal(SIGINT, note_interrupt);
  const json::value submitted = call_for_json(
      client,
      {.method = "POST", .path = "/druid/indexer/v1/task", .body = plan.task_json(uploads)});
  const std::string task_path =
      "/druid/indexer/v1/task/" + escape_url_part(text_of(submitted.at("task")));
  const json::value status = wait_for_task(client, task_path, rows);
  show_progress("");

  const Report report(client, task_path);
  print_problems(report);
  if (status.at("status") != "SUCCESS") {
    fail(ErrorKind::kInvalidInput, "The load failed. {}", text_of(status.at("errorMsg")));
  }
  print_outcome(plan, report);
}

}  // namespace ogham
