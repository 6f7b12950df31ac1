#include "cli/sql_session.h"

#include <array>
#include <csignal>
#include <cstdio>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "base/file.h"
#include "base/random_id.h"
#include "cli/api_client.h"
#include "cli/error_text.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "formats/excerpt.h"
#include "roles/push_api.h"
#include "sql/change.h"

namespace ogham {
namespace {

namespace json = boost::json;

volatile std::sig_atomic_t interrupted = 0;

/// While it lives, Ctrl-C sets `interrupted` instead of ending the program.
class InterruptGuard {
 public:
  InterruptGuard() : previous_(std::signal(SIGINT, [](int) { interrupted = 1; })) {
    interrupted = 0;
  }
  ~InterruptGuard() { std::signal(SIGINT, previous_); }

 private:
  void (*previous_)(int);
};

/// Sends the call, and hands the reply to `printer` in whole lines.
void stream_lines(HttpClient& client, HttpCall call, ResultPrinter& printer) {
  std::string line;
  call.download = [&](std::string_view piece) {
    for (std::size_t end = piece.find('\n'); end != std::string_view::npos;
         end = piece.find('\n')) {
      printer.add_line(line.append(piece.substr(0, end)));
      line.clear();
      piece.remove_prefix(end + 1);
    }
    line += piece;
  };
  call_api(client, call);
}

std::string describe_outcome(const Change& change, const TaskReport& report) {
  const std::string rows = count_of(report.stored(), "row");
  const std::string segments = count_of(report.number("segmentsWritten"), "segment");
  switch (change.kind) {
    case Change::Kind::kInsert:
      return fmt::format("Added {} to \"{}\", in {}.", rows, change.table, segments);
    case Change::Kind::kReplace:
      return fmt::format("Replaced those chunks of \"{}\" with {}, in {}.", change.table, rows,
                         segments);
    case Change::Kind::kDelete:
      return fmt::format("Deleted {} from \"{}\".", count_of(report.rows("thrownAway"), "row"),
                         change.table);
    case Change::Kind::kDrop:
      return fmt::format("Dropped \"{}\".", change.table);
    default:
      return fmt::format("Exported {}.", rows);
  }
}

std::string request_body(const std::string& statement, const std::string& id, OutputFormat format) {
  constexpr std::array kResultFormats = {"arrayLines", "csv", "object"};
  return json::serialize(
      json::object{{"query", statement},
                   {"resultFormat", kResultFormats.at(static_cast<std::size_t>(format))},
                   {"header", format != OutputFormat::kJson},
                   {"sqlTypesHeader", format == OutputFormat::kTable},
                   {"context", json::object{{"sqlQueryId", id}}}});
}

}  // namespace

SqlSession::SqlSession(const std::string& url, OutputFormat format)
    : client_(connect_to(url)), format_(format) {}

bool SqlSession::run(const std::string& statement) {
  const InterruptGuard guard;
  const std::string query_id = random_id();
  try {
    if (!is_valid_utf8(statement)) fail(ErrorKind::kInvalidInput, "The query is not valid UTF-8.");
    if (needs_task(statement)) {
      send_as_task(statement);
    } else {
      send(statement, query_id);
    }
    if (std::fflush(stdout) != 0) fail_io("write to", "standard output");
    return true;
  } catch (const Error& error) {
    std::fflush(stdout);
    print_error(error, statement);
    if (interrupted != 0) client_.send({.method = "DELETE", .path = "/druid/v2/sql/" + query_id});
    return false;
  }
}

void SqlSession::send(const std::string& statement, const std::string& query_id) {
  const HttpCall call = {.method = "POST",
                         .path = "/druid/v2/sql",
                         .body = request_body(statement, query_id, format_),
                         .interrupted = [] { return interrupted != 0; }};
  const auto printer = make_printer(format_);
  stream_lines(client_, call, *printer);
  printer->finish();
}

void SqlSession::send_as_task(const std::string& statement) {
  const auto printer = make_printer(format_);
  const Change change = read_change(statement, {});
  const bool removes = change.kind == Change::Kind::kDelete || change.kind == Change::Kind::kDrop;
  // The task would wait for rows that have been pushed. If there are none, this is refused.
  if (removes)
    client_.send({.method = "POST",
                  .path = fmt::format("{}/{}/flush", kPushPath, escape_url_part(change.table))});
  const TaskReport report = run_task(client_,
                                     {.method = "POST",
                                      .path = "/druid/v2/sql/task",
                                      .body = json::serialize(json::object{{"query", statement}})},
                                     "The statement failed.", [](const TaskReport& so_far) {
                                       return count_of(so_far.stored(), "row") + " so far";
                                     });
  if (const json::value* results = report.results()) {
    printer->add_task_results(*results);
    printer->finish();
  } else {
    fmt::println("{}", printable(describe_outcome(change, report)));
  }
}

}  // namespace ogham
