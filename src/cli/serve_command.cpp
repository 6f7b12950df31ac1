#include <csignal>
#include <cstdio>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include "backends/log.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/config_sources.h"
#include "cli/demo.h"
#include "cli/server.h"
#include "net/auth/accounts.h"
#include "net/auth/secrets.h"

namespace ogham {
namespace {

struct ServeFlags {
  std::string config_file;
  std::vector<Setting> settings;
  std::string transport = "direct";
  bool demo = false;
};

/// Blocks SIGINT and SIGTERM until one is waited for. Made before any thread, which inherits that.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  void pause_unless_stopped() const {
    constexpr timespec kPause = {.tv_nsec = 50'000'000};
    if (sigtimedwait(&signals_, nullptr, &kPause) > 0) {
      fail(ErrorKind::kCancelled, "Stopped before it was ready.");
    }
  }

  void wait() const {
    int received = 0;
    sigwait(&signals_, &received);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);  // A second signal ends the process.
  }

 private:
  sigset_t signals_{};
};

/// The usual soft limit of 1,024 is for programs that use select().
void raise_open_file_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

Config read_config(const ServeFlags& flags) {
  std::vector<Setting> settings = settings_in_file_and_environment(flags.config_file);
  settings.append_range(flags.settings);
  Config config = make_config(settings);
  config.serialise_calls = flags.transport == "serialised";
  if (flags.demo && !config.has_role("router")) {
    fail(ErrorKind::kInvalidInput,
         "--demo needs the role router, through which it loads its rows.");
  }
  if (flags.demo && config.auth.enabled && config.auth.admin_password.empty()) {
    fail(ErrorKind::kInvalidInput, "--demo needs auth.admin_password, with which it signs in.");
  }
  return config;
}

ServerAccess access_as_admin(const Config& config) {
  ServerAccess access = config.peers();
  access.authorization = basic_authorization(kAdminName, config.auth.admin_password);
  return access;
}

void serve(const ServeFlags& flags) {
  const Config config = read_config(flags);
  if (config.log.format == "json") log_as_json();
  set_limits(config.limits);
  raise_open_file_limit();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files then acts like a full disk.
  const StopSignals signals;

  Server server(config, [&] { signals.pause_unless_stopped(); });
  if (config.is_cluster()) {
    fmt::println("Ogham is ready at {}, as {}", server.url(), fmt::join(config.server.roles, ", "));
  } else {
    fmt::println("Ogham is ready at {}, with its data in {}", server.url(), config.server.data_dir);
  }
  std::fflush(stdout);
  if (flags.demo) run_demo(server.url(), access_as_admin(config));
  signals.wait();
  server.drain();
}

}  // namespace

void add_serve_command(CLI::App& program) {
  const auto flags = std::make_shared<ServeFlags>();
  CLI::App& command = *program.add_subcommand("serve", "Run a server, alone or in a cluster");
  // Each of these flags sets the key of the same name in [server].
  const auto add_setting = [&](const std::string& flag, const std::string& help) {
    std::string key = "server." + flag.substr(2);
    std::ranges::replace(key, '-', '_');
    return command.add_option_function<std::vector<std::string>>(
        flag,
        [=](const std::vector<std::string>& texts) {
          flags->settings.push_back({.key = key, .texts = texts, .source = flag});
        },
        help);
  };

  command
      .add_option("--config", flags->config_file, "A TOML file of settings, which flags override")
      ->option_text("FILE");
  add_setting("--roles",
              "Any of router, broker, historical, coordinator, overlord and middle-manager, and of "
              "the groups master, query and data")
      ->delimiter(',')
      ->option_text("R,... [all]");
  add_setting("--data-dir", "The folder for all that is stored")->option_text("DIR [./ogham-data]");
  add_setting("--port", "The port, or 0 for any free one")->option_text("N [8888]");
  add_setting("--allow-read", "A folder whose files tasks may read; can be repeated")
      ->option_text("DIR [.]");
  add_setting("--allow-write", "A folder beneath which SQL may export; can be repeated")
      ->option_text("DIR [none]");
  add_setting("--allow-fetch",
              "A private host or network from which tasks may download; can be repeated")
      ->option_text("HOST[:PORT] [none]");
  add_setting("--threads", "Threads for one query or task")->option_text("N [all cores]");
  add_setting("--memory", "Memory for queries and tasks, like 4G")
      ->option_text("SIZE [half of the machine's or the container's]");
  command.add_flag("--demo", flags->demo, "Load a generated datasource, and print a query to try");
  command.add_option("--transport", flags->transport)
      ->check(CLI::IsMember({"direct", "serialised"}))
      ->group("");
  command.callback([flags] { serve(*flags); });
}

}  // namespace ogham
