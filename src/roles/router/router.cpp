#include "roles/router/router.h"

#include <utility>

#include <fmt/ranges.h>

#include "net/error_reply.h"
#include "roles/log.h"

namespace ogham {
namespace {

// Clients choose features by `version`, so it is that of the Druid whose API this is.
std::string status_json(const MemoryBudget& memory, std::string_view ogham_version) {
  const std::size_t used = memory.used_bytes();
  return fmt::format(
      R"({{"version":"37.0.0","oghamVersion":"{0}","modules":[],"memory":{{"maxMemory":{1},)"
      R"("totalMemory":{1},"freeMemory":{2},"usedMemory":{3},"directMemory":0}}}})",
      ogham_version, memory.limit_bytes(), memory.limit_bytes() - used, used);
}

bool concerns_operator(ErrorKind kind) {
  return kind == ErrorKind::kIo || kind == ErrorKind::kCorrupt || kind == ErrorKind::kInternal;
}

}  // namespace

Router::Router(HttpHandler& broker, HttpHandler& overlord, HttpHandler& internal,
               const MemoryBudget& memory, std::string version)
    : broker_(broker), overlord_(overlord), internal_(internal) {
  own_routes_.add("GET", "/status",
                  [&memory, version = std::move(version)](HttpExchange& exchange, const auto&) {
                    exchange.reply(200, kJsonType, status_json(memory, version));
                  });
  own_routes_.add("GET", "/status/health", [](HttpExchange& exchange, const std::string&) {
    exchange.reply(200, kJsonType, "true");
  });
}

HttpHandler& Router::owner_of(const std::vector<std::string>& path) {
  if (path_starts_with(path, "/druid/v2") || path_starts_with(path, "/druid/broker")) {
    return broker_;
  }
  if (path_starts_with(path, "/druid/indexer") || path_starts_with(path, "/ogham/v1/uploads")) {
    return overlord_;
  }
  return path_starts_with(path, "/ogham/internal") ? internal_ : own_routes_;
}

void Router::handle(HttpExchange& exchange) {
  try {
    owner_of(exchange.path()).handle(exchange);
  } catch (const std::exception& exception) {
    if (const Error error = as_error(exception); concerns_operator(error.kind())) {
      log_warning("{} /{} failed: {}", exchange.method(),
                  fmt::format("{}", fmt::join(exchange.path(), "/")), error.what());
    }
    throw;
  }
}

}  // namespace ogham
