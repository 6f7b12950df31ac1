#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/text_cursor.h"
#include "cli/commands.h"
#include "expr/aggregate.h"
#include "expr/function.h"
#include "expr/window.h"

// The function reference, as Markdown, from the registries.

namespace ogham {
namespace {

struct Entry {
  std::string usage;
  std::string_view doc;
};

void print_table(std::string_view title, std::span<const Entry> entries) {
  fmt::print("\n## {}\n\n| Function | Result |\n|---|---|\n", title);
  for (const Entry& entry : entries) fmt::print("| {} | {} |\n", entry.usage, entry.doc);
}

std::vector<Entry> scalar_entries() {
  std::vector<Entry> entries;
  for (const ScalarFunction& function : FunctionRegistry::instance().all()) {
    if (function.sql.empty()) continue;
    std::string usage = fmt::format("`{}`", function.usage());
    for (const auto alias : std::span(function.sql).subspan(1))
      usage += fmt::format(", `{}`", alias);
    entries.push_back({.usage = usage, .doc = function.doc});
  }
  std::ranges::sort(entries, {}, &Entry::usage);
  return entries;
}

void print_reference() {
  std::vector<Entry> entries;
  for (const AggregateFunction& function : aggregate_functions()) {
    entries.push_back({fmt::format("`{}(x)`", ascii_upper(function.name)), function.doc});
  }
  print_table("Aggregates", entries);
  entries.clear();
  for (const WindowFunction& function : window_functions()) {
    entries.push_back({fmt::format("`{}`", ascii_upper(function.name)), function.doc});
  }
  print_table("Window functions", entries);
  print_table("Scalar functions", scalar_entries());
}

}  // namespace

void add_functions_command(CLI::App& program) {
  program.add_subcommand("functions", "List SQL's functions, as Markdown")
      ->callback(print_reference);
}

}  // namespace ogham
