#include <limits>
#include <optional>

#include <CLI/CLI.hpp>

#include "base/wire.h"
#include "cli/backends.h"
#include "cli/commands.h"
#include "net/addresses.h"
#include "net/http_server.h"
#include "protocol/internal_routes.h"
#include "roles/fragment_server.h"
#include "roles/peon/launchers.h"
#include "roles/router/guard.h"

namespace ogham {
namespace {

/// On the first free port from `first` on.
Listener listen_from(const std::string& host, std::uint16_t first) {
  for (std::uint16_t port = first;; ++port) {
    try {
      return {host, port};
    } catch (const Error& error) {
      const bool is_last = port == std::numeric_limits<std::uint16_t>::max();
      if (error.kind() != ErrorKind::kConflict || is_last) throw;
    }
  }
}

/// Where Brokers ask a streaming Peon for its rows.
class PeonServer {
 public:
  PeonServer(const Config& config, const LiveBoard& board, WorkerPool& pool, MemoryBudget& memory)
      : listener_(listen_from(config.server.host, config.middle_manager.first_peon_port)),
        address_(join_address(config.server.advertised_host, listener_.port())),
        fragments_(address_, nullptr, &board, memory),
        services_{.address = address_, .data_servers = {{address_, &fragments_}}},
        routes_(internal_routes(services_, pool, memory)),
        authenticator_(config.auth),
        guard_({.any_address = !is_loopback(config.server.host),
                .names = {config.server.advertised_host}},
               authenticator_, nullptr, routes_),
        server_(listener_, guard_, config.tls) {}

  const std::string& address() const { return address_; }

 private:
  Listener listener_;
  std::string address_;
  FragmentServer fragments_;
  LocalServices services_;
  Routes routes_;
  Authenticator authenticator_;
  Guard guard_;
  HttpServer server_;
};

/// The first thing that a Peon does with its orders.
std::unique_ptr<DeepStorage> open_storage(std::string_view told) {
  const auto config = deserialise<Config>(told);
  set_limits(config.limits);
  return reopen_deep_storage(config);
}

void run_peon() {
  std::optional<PeonServer> server;
  run_peon_process(
      {.open_storage = open_storage,
       .serve = [&](std::string_view config, LiveBoard& board, WorkerPool& pool,
                    MemoryBudget& memory) {
         return server.emplace(deserialise<Config>(config), board, pool, memory).address();
       }});
}

}  // namespace

void add_peon_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("peon", "Run one task, for a MiddleManager");
  command.group("");
  command.add_option("TASK", "Only for lists of processes: the orders come on standard input");
  command.callback(run_peon);
}

}  // namespace ogham
