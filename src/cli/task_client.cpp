#include "cli/task_client.h"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include <boost/json/parse.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/stopwatch.h"
#include "cli/api_client.h"
#include "cli/terminal.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kProblemsShown = 10;

volatile std::sig_atomic_t interrupted = 0;

/// A second Ctrl-C ends the program at once.
void note_interrupt(int signal) {
  interrupted = 1;
  std::signal(signal, SIG_DFL);
}

/// Returns Druid's status object.
json::value wait_for_task(HttpClient& client, const std::string& task_path,
                          const std::function<std::string(const TaskReport&)>& describe_progress) {
  const Stopwatch stopwatch;
  while (true) {
    json::value status = call_for_json(client, {.path = task_path + "/status"}).at("status");
    if (status.at("status") != "RUNNING") return status;
    if (interrupted != 0) {
      interrupted = 0;
      call_api(client, {.method = "POST", .path = task_path + "/shutdown"});
    }
    show_progress(describe_progress(TaskReport(client, task_path)));
    ::usleep(static_cast<useconds_t>(
        std::clamp<Millis>(stopwatch.millis() / 10, 2, kProgressInterval) * 1000));
  }
}

void print_problems(const TaskReport& report) {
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

}  // namespace

void show_progress(std::string_view text) {
  static const bool kIsTerminal = ::isatty(STDERR_FILENO) != 0;
  if (kIsTerminal) fmt::print(stderr, "\r\x1b[K{}", text);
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

TaskReport::TaskReport(HttpClient& client, const std::string& task_path) {
  // A task that has not started, or that failed to, may have no report.
  const HttpReply reply = client.send({.path = task_path + "/reports"});
  if (!reply.ok()) return;
  reports_ = json::parse(reply.body, {},
                         {.numbers = json::number_precision::precise, .allow_invalid_utf8 = true});
}

std::uint64_t TaskReport::number(std::string_view pointer) const {
  const json::value* value = find(fmt::format("/ingestionStatsAndErrors/payload/{}", pointer));
  return value == nullptr ? 0 : value->to_number<std::uint64_t>();
}

std::uint64_t TaskReport::rows(std::string_view kind) const {
  return number(fmt::format("rowStats/buildSegments/{}", kind));
}

std::span<const json::value> TaskReport::problems() const {
  const json::value* events =
      find("/ingestionStatsAndErrors/payload/unparseableEvents/buildSegments");
  return events == nullptr ? std::span<const json::value>() : events->as_array();
}

const json::value* TaskReport::find(std::string_view pointer) const {
  boost::system::error_code absent;
  return reports_.find_pointer(pointer, absent);
}

TaskReport run_task(HttpClient& client, const HttpCall& submission, std::string_view failure,
                    const std::function<std::string(const TaskReport&)>& describe_progress) {
  std::signal(SIGINT, note_interrupt);
  const json::object submitted = call_for_json(client, submission).as_object();
  const std::string task_path =
      "/druid/indexer/v1/task/" +
      escape_url_part(text_of(submitted.at(submitted.contains("task") ? "task" : "taskId")));
  const json::value status = wait_for_task(client, task_path, describe_progress);
  show_progress("");

  TaskReport report(client, task_path);
  print_problems(report);
  if (status.at("status") != "SUCCESS") {
    fail(ErrorKind::kInvalidInput, "{} {}", failure, text_of(status.at("errorMsg")));
  }
  return report;
}

}  // namespace ogham
