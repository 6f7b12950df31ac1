#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/base.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number_text.h"
#include "cli/commands.h"
#include "cli/demo.h"
#include "cli/embedded_server.h"

namespace ogham {
namespace {

constexpr std::size_t kMemoryBytesMin = std::size_t{16} << 20;

struct ServeFlags {
  ServerConfig config;
  std::string transport = "direct";
  bool demo = false;
};

std::size_t usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : ::sysconf(_SC_NPROCESSORS_ONLN);
}

/// The other half is for the page cache, from which segments are read.
std::size_t half_of_memory() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE) / 2;
}

/// The usual soft limit of 1,024 is for programs that use select().
void raise_open_file_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void serve(ServeFlags flags) {
  ServerConfig& config = flags.config;
  if (config.memory_bytes < kMemoryBytesMin) {
    fail(ErrorKind::kInvalidInput, "--memory is {}, and must be at least {}. Write it like 4G.",
         format_bytes(config.memory_bytes), format_bytes(kMemoryBytesMin));
  }
  if (config.read_roots.empty()) config.read_roots = {"."};
  for (std::string& root : config.read_roots) root = std::filesystem::absolute(root);
  config.serialise_calls = flags.transport == "serialised";
  raise_open_file_limit();

  // Blocked before any thread starts, so that only sigwait() receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  const EmbeddedServer server(config);
  fmt::println("Ogham is ready at {}, with its data in {}", server.url(), config.data_dir);
  std::fflush(stdout);
  if (flags.demo) run_demo(server.url());

  int received = 0;
  sigwait(&stop_signals, &received);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // A second signal ends the process.
}

}  // namespace

void add_serve_command(CLI::App& program) {
  const auto flags = std::make_shared<ServeFlags>();
  ServerConfig& config = flags->config;
  config = {.data_dir = "./ogham-data",
            .port = 8888,
            .threads = usable_cores(),
            .memory_bytes = half_of_memory()};

  CLI::App& command = *program.add_subcommand("serve", "Run a server on 127.0.0.1");
  command.add_option("--data-dir", config.data_dir, "The folder for all that is stored")
      ->option_text("DIR [./ogham-data]");
  command.add_option("--port", config.port, "The port, or 0 for any free one")
      ->option_text("N [8888]");
  command
      .add_option("--allow-read", config.read_roots,
                  "A folder whose files tasks may read; can be repeated")
      ->check(CLI::ExistingDirectory)
      ->option_text("DIR [.]");
  command.add_option("--threads", config.threads, "Threads for one query or task")
      ->check(CLI::Range(1, 4096))
      ->option_text("N [all cores]");
  command.add_option("--memory", config.memory_bytes, "Memory for queries and tasks, like 4G")
      ->transform(CLI::AsSizeValue(false))
      ->option_text("SIZE [half of the machine's]");
  command.add_flag("--demo", flags->demo, "Load a generated datasource, and print a query to try");
  command.add_option("--transport", flags->transport)
      ->check(CLI::IsMember({"direct", "serialised"}))
      ->group("");
  command.callback([flags] { serve(*flags); });
}

}  // namespace ogham
