#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/error_text.h"
#include "ingest/log/log_file.h"
#include "ingest/log/log_label.h"
#include "roles/peon/push/log_disk.h"

namespace ogham {
namespace {

struct DumpOptions {
  std::string path;
  std::int64_t first_position = 0;
};

void print_batch(std::string_view body) {
  const std::optional<std::string> expanded = expand_batch(body);
  const std::string_view text = expanded ? *expanded : body;
  fmt::print("{}{}", text, text.empty() || text.ends_with('\n') ? "" : "\n");
}

void dump_file(const std::string& path, std::int64_t first_position) {
  LogReader reader(path);
  while (const std::optional<LogRecord> record = reader.next()) {
    if (reader.position() <= first_position) continue;
    if (decode_label(record->label).kind == LogLabel::Kind::kRows) print_batch(record->body);
  }
}

void dump(const DumpOptions& options) {
  if (!std::filesystem::is_directory(options.path)) {
    dump_file(options.path, options.first_position);
    return;
  }
  const std::vector<std::int64_t> files = log_file_numbers(options.path);
  if (files.empty()) fail(ErrorKind::kNotFound, "{} has no log files.", options.path);
  std::size_t damaged = 0;
  for (const std::int64_t file : files) {
    try {
      dump_file(log_file_path(options.path, file), options.first_position);
    } catch (const Error& error) {
      print_error(error);
      ++damaged;
    }
  }
  if (damaged == 0) return;
  fail(ErrorKind::kCorrupt, "{} of the {} files could not be read to the end.", damaged,
       files.size());
}

}  // namespace

void add_log_command(CLI::App& program) {
  CLI::App& log = *program.add_subcommand("log", "Work with the logs of pushed datasources");
  log.require_subcommand(1);
  CLI::App& command = *log.add_subcommand("dump", "Print the lines that were pushed into a log");
  const auto options = std::make_shared<DumpOptions>();
  command.add_option("PATH", options->path, "A log's folder, or one of its files")->required();
  command.add_option("--from", options->first_position,
                     "Leave out the batches before this position");
  command.callback([options] { dump(*options); });
}

}  // namespace ogham
