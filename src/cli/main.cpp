#include <exception>

#include <CLI/CLI.hpp>
#ifndef OGHAM_SANITIZED  // A sanitizer watches memory through an allocator of its own.
#include <mimalloc-new-delete.h>
#endif

#include "cli/commands.h"
#include "cli/error_text.h"
#include "net/error_reply.h"

namespace ogham {

void add_url_option(CLI::App& command, std::string& url) {
  url = "http://127.0.0.1:8888";
  command.add_option("--url", url, "The server")->capture_default_str();
}

}  // namespace ogham

int main(int argc, char** argv) {
  CLI::App program("Ogham, a real-time analytics database.", "ogham");
  program.set_version_flag("--version", "ogham " OGHAM_VERSION);
  program.require_subcommand(1);
  ogham::add_serve_command(program);
  ogham::add_ingest_command(program);
  ogham::add_sql_command(program);
  ogham::add_history_commands(program);
  ogham::add_backup_commands(program);
  ogham::add_functions_command(program);
  ogham::add_segment_command(program);
  ogham::add_log_command(program);
  ogham::add_peon_command(program);
  try {
    program.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return program.exit(argc == 1 ? CLI::CallForHelp() : error);
  } catch (const std::exception& exception) {
    ogham::print_error(ogham::as_error(exception));
    return 1;
  }
}
