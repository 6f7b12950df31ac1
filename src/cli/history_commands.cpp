#include <cstdio>
#include <iostream>
#include <memory>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "cli/text_table.h"

namespace ogham {
namespace {

namespace json = boost::json;

struct HistoryFlags {
  std::string datasource;
  std::string url;
  std::int64_t change = 0;
  bool yes = false;

  std::string path(std::string_view route) const {
    return fmt::format("/ogham/v1/datasources/{}/{}", escape_url_part(datasource), route);
  }
};

std::string number_of(const json::value& entry, std::string_view name) {
  return std::to_string(entry.at(name).as_int64());
}

/// From the start of the first to the end of the last, without the times of whole days.
std::string times_of(const json::value& entry) {
  const json::array& intervals = entry.at("intervals").as_array();
  const std::string first = text_of(intervals.front());
  const std::string last = text_of(intervals.back());
  const auto shortened = [](const std::string& time) {
    return time.substr(0, time.find("T00:00:00.000Z"));
  };
  return fmt::format("{}/{}{}", shortened(first.substr(0, first.find('/'))),
                     shortened(last.substr(last.find('/') + 1)),
                     intervals.size() > 1 ? ", with gaps" : "");
}

std::string action_of(const json::value& entry) {
  std::string action = text_of(entry.at("action"));
  if (!entry.at("undoes").is_null()) action += " of " + number_of(entry, "undoes");
  if (!entry.at("undoneBy").is_null()) action += " (undone)";
  return action;
}

void print_history(const HistoryFlags& flags) {
  HttpClient client = connect_to(flags.url);
  const json::value history = call_for_json(client, {.path = flags.path("history")});
  TextTable table({{.name = "change", .right_aligned = true},
                   {.name = "time"},
                   {.name = "action"},
                   {.name = "chunks"},
                   {.name = "segments", .right_aligned = true},
                   {.name = "rows", .right_aligned = true},
                   {.name = "task"}});
  for (const json::value& entry : history.as_array()) {
    table.add_row({number_of(entry, "change"), text_of(entry.at("time")), action_of(entry),
                   times_of(entry), number_of(entry, "segments"), number_of(entry, "rows"),
                   text_of(entry.at("task"))});
  }
  table.flush();
}

void confirm() {
  if (::isatty(STDIN_FILENO) == 0) {
    fail(ErrorKind::kCancelled, "Nothing was undone. Add --yes to go ahead.");
  }
  fmt::print("Go ahead? [y/N] ");
  std::fflush(stdout);
  std::string answer;
  std::getline(std::cin, answer);
  if (answer != "y" && answer != "Y" && answer != "yes") {
    fail(ErrorKind::kCancelled, "Nothing was undone.");
  }
}

void undo(const HistoryFlags& flags) {
  HttpClient client = connect_to(flags.url);
  const json::value target =
      call_for_json(client, {.path = flags.path(fmt::format("undo?change={}", flags.change))});
  const std::string change = number_of(target, "change");
  fmt::println("This returns {} in {} to how it was before change {} ({}, at {}).",
               printable(flags.datasource), times_of(target), change, action_of(target),
               text_of(target.at("time")));
  if (!flags.yes) confirm();
  run_task(client, {.method = "POST", .path = flags.path("undo?change=" + change)},
           "Nothing was undone.", [](const TaskReport&) { return "Loading the old segments"; });
  fmt::println("Change {} is undone.", change);
}

}  // namespace

void add_history_commands(CLI::App& program) {
  const auto flags = std::make_shared<HistoryFlags>();
  const auto add = [&](const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& command = *program.add_subcommand(name, help);
    command.add_option("NAME", flags->datasource, "The datasource")->required();
    add_url_option(command, flags->url);
    return command;
  };
  add("history", "List the changes to a datasource").callback([flags] { print_history(*flags); });
  CLI::App& command = add("undo", "Take back the last replace, delete or drop of a datasource");
  command.add_option("--change", flags->change, "Another change, from `ogham history`")
      ->check(CLI::PositiveNumber)
      ->option_text("N");
  command.add_flag("--yes", flags->yes, "Do not ask");
  command.callback([flags] { undo(*flags); });
}

}  // namespace ogham
