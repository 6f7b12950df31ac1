#include <CLI/CLI.hpp>

#include "base/wire.h"
#include "cli/backends.h"
#include "cli/commands.h"
#include "roles/peon/launchers.h"

namespace ogham {

void add_peon_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("peon", "Run one task, for a MiddleManager");
  command.group("");
  command.add_option("TASK", "Only for lists of processes: the orders come on standard input");
  command.callback([] {
    run_peon_process(
        [](std::string_view config) { return reopen_deep_storage(deserialise<Config>(config)); });
  });
}

}  // namespace ogham
