#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/base.h>
#include <unistd.h>

#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/line_editor.h"
#include "cli/sql_session.h"
#include "cli/statement_buffer.h"

namespace ogham {
namespace {

struct SqlFlags {
  std::optional<std::string> query;
  std::string format = "table";
  std::string url;
};

/// Stops at the first statement that fails, and returns whether none did.
bool run_script(SqlSession& session, std::istream& input) {
  StatementBuffer buffer;
  for (std::string line; std::getline(input, line);) {
    buffer.add_line(line);
    while (const std::optional<std::string> statement = buffer.take_ended()) {
      if (!session.run(*statement)) return false;
    }
  }
  const std::optional<std::string> last = buffer.take_rest();
  return !last || session.run(*last);
}

bool asks_to_leave(std::string_view line) {
  if (line.ends_with(';')) line.remove_suffix(1);
  return line == "quit" || line == "exit" || line == "\\q";
}

void run_shell(SqlSession& session, const std::string& url) {
  HttpClient client = connect_to(url);
  call_api(client, {.path = "/status/health"});
  fmt::println("Connected to {}. End a statement with a semicolon; leave with Ctrl-D.", url);

  LineEditor editor;
  StatementBuffer buffer;
  while (true) {
    const LineEditor::Input input = editor.read(buffer.is_open() ? "  ...> " : "ogham> ");
    if (input.ended || (!buffer.is_open() && asks_to_leave(input.line))) return;
    if (input.interrupted) buffer = {};
    buffer.add_line(input.line);
    while (const std::optional<std::string> statement = buffer.take_ended()) {
      editor.remember(*statement + ";");
      if (!session.run(*statement)) buffer = {};
    }
  }
}

void run_sql(const SqlFlags& flags, OutputFormat format) {
  SqlSession session(flags.url, format);
  if (!flags.query && ::isatty(STDIN_FILENO) != 0) {
    run_shell(session, flags.url);
    return;
  }
  std::istringstream given(flags.query.value_or(""));
  if (!run_script(session, flags.query ? given : std::cin)) throw CLI::RuntimeError(1);
}

}  // namespace

void add_sql_command(CLI::App& program) {
  const std::map<std::string, OutputFormat> formats = {
      {"table", OutputFormat::kTable}, {"csv", OutputFormat::kCsv}, {"json", OutputFormat::kJson}};
  const auto flags = std::make_shared<SqlFlags>();
  CLI::App& command = *program.add_subcommand("sql", "Run SQL, or open a shell");
  command.add_option("query", flags->query, "Statements; without them, standard input is read");
  command.add_option("--format", flags->format, "How to print results")
      ->check(CLI::IsMember(formats))
      ->capture_default_str();
  add_url_option(command, flags->url);
  command.callback([flags, formats] { run_sql(*flags, formats.at(flags->format)); });
}

}  // namespace ogham
