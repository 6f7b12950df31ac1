#include "cli/sql_session.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <optional>
#include <ranges>

#include <boost/json.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number_text.h"
#include "base/stopwatch.h"
#include "cli/api_client.h"
#include "cli/error_text.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "formats/row_problem.h"
#include "roles/random_id.h"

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

std::string cell_text(const json::value& cell, std::string_view sql_type) {
  if (cell.is_null()) return "NULL";
  if (cell.is_string()) return std::string(cell.get_string());
  if (!cell.is_double()) return json::serialize(cell);
  const double number = cell.get_double();
  return sql_type == "FLOAT" ? format_float(static_cast<float>(number)) : format_double(number);
}

/// Prints a reply in arrayLines, whose first two lines are the names and the SQL types.
class TablePrinter {
 public:
  void add_line(std::string_view line) {
    if (line.empty()) return;
    const json::value row = json::parse(
        line, {}, {.numbers = json::number_precision::precise, .allow_invalid_utf8 = true});
    std::vector<std::string> cells;
    for (const json::value& cell : row.as_array()) {
      cells.push_back(cell_text(cell, table_ ? types_.at(cells.size()) : ""));
    }
    if (table_) {
      table_->add_row(std::move(cells));
      ++rows_;
    } else if (names_.empty()) {
      names_ = std::move(cells);
    } else {
      start_table(std::move(cells));
    }
  }

  void finish(const Stopwatch& stopwatch) {
    const double millis = static_cast<double>(stopwatch.nanos()) / 1e6;
    if (table_) table_->flush();
    fmt::println("({} {}, {:.1f} ms)", rows_, rows_ == 1 ? "row" : "rows", millis);
  }

 private:
  void start_table(std::vector<std::string> types) {
    constexpr std::array kNumeric = {"BIGINT", "INTEGER", "FLOAT", "DOUBLE", "DECIMAL"};
    types_ = std::move(types);
    std::vector<TextTable::Column> columns;
    for (const auto& [name, type] : std::views::zip(names_, types_)) {
      columns.push_back({.name = name, .right_aligned = std::ranges::contains(kNumeric, type)});
    }
    table_.emplace(columns);
  }

  std::vector<std::string> names_;
  std::vector<std::string> types_;
  std::optional<TextTable> table_;
  std::size_t rows_ = 0;
};

/// Passes CSV or JSON through, safely if it goes to a terminal. Empty lines are held back, so that
/// the last, which only marks the reply as whole, is left out.
class TextPrinter {
 public:
  void add_line(std::string_view line) {
    if (line.empty()) {
      held_ += '\n';
      return;
    }
    fmt::println("{}{}", std::exchange(held_, {}), to_terminal_ ? printable(line) : line);
  }

 private:
  bool to_terminal_ = ::isatty(STDOUT_FILENO) != 0;
  std::string held_;
};

/// Sends the call, and hands the reply to `printer` in whole lines.
template <typename Printer>
void stream_lines(HttpClient& client, HttpCall call, Printer& printer) {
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
    : client_(url, kNoServerAdvice), format_(format) {}

bool SqlSession::run(const std::string& statement) {
  const InterruptGuard guard;
  const std::string query_id = random_id();
  try {
    send(statement, query_id);
    return true;
  } catch (const Error& error) {
    std::fflush(stdout);
    print_error(error, statement);
    if (interrupted != 0) client_.send({.method = "DELETE", .path = "/druid/v2/sql/" + query_id});
    return false;
  }
}

void SqlSession::send(const std::string& statement, const std::string& query_id) {
  if (!is_valid_utf8(statement)) fail(ErrorKind::kInvalidInput, "The query is not valid UTF-8.");
  const HttpCall call = {.method = "POST",
                         .path = "/druid/v2/sql",
                         .body = request_body(statement, query_id, format_),
                         .interrupted = [] { return interrupted != 0; }};
  if (format_ == OutputFormat::kTable) {
    const Stopwatch stopwatch;
    TablePrinter printer;
    stream_lines(client_, call, printer);
    printer.finish(stopwatch);
  } else {
    TextPrinter printer;
    stream_lines(client_, call, printer);
  }
  if (std::fflush(stdout) != 0) fail_io("write to", "standard output");
}

}  // namespace ogham
