#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

// Each command is a file that adds a subcommand to the program and does its work in that
// subcommand's callback. It fails by throwing Error, which main prints before exiting with 1.

namespace ogham {

void add_serve_command(CLI::App& program);
void add_ingest_command(CLI::App& program);
void add_sql_command(CLI::App& program);
void add_history_commands(CLI::App& program);
void add_backup_commands(CLI::App& program);
void add_functions_command(CLI::App& program);
void add_segment_command(CLI::App& program);
void add_log_command(CLI::App& program);
void add_peon_command(CLI::App& program);

/// Adds --url, and sets `url` to its default: the address of a plain `ogham serve`.
void add_url_option(CLI::App& command, std::string& url);

}  // namespace ogham
