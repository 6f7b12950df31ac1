#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/memory_budget.h"
#include "net/auth/authenticator.h"
#include "net/routes.h"
#include "roles/directory.h"
#include "roles/router/forwarder.h"
#include "roles/router/push_router.h"

namespace ogham {

/// The routes of the roles in this process, which outlive the Router. Null for those it lacks.
struct LocalRoutes {
  /// Returns null while the role stands by.
  using WhileLeading = std::function<std::shared_ptr<Routes>()>;

  Routes* broker = nullptr;
  Routes* historical = nullptr;
  Routes* middle_manager = nullptr;
  Routes* push = nullptr;
  Routes* internal = nullptr;
  WhileLeading coordinator;
  WhileLeading overlord;
};

struct RouterOptions {
  std::string address;
  bool forwards = false;  // Whether the process has the Router role.
  ServerAccess peers;
  std::string version;
  std::function<std::string()> metrics;
};

/// The front door of every process. It answers /status and serves the console itself, and passes
/// each other request to the role that owns its path: in this process if it is here, and otherwise,
/// given the Router role, to a live Broker, the leader, or the owner of a pushed datasource.
class Router final : public HttpHandler {
 public:
  Router(RouterOptions options, LocalRoutes local, const Directory& directory,
         const MemoryBudget& memory, Authenticator& authenticator, OverlordCaller call_overlord);

  void handle(HttpExchange& exchange) override;

 private:
  void add_status_routes(const MemoryBudget& memory, const Authenticator& authenticator);
  void add_leader_routes(Leader office, const std::string& prefix);
  void list_routes(HttpExchange& exchange) const;

  void route(HttpExchange& exchange);
  void route_to_broker(HttpExchange& exchange);
  void route_to_all(std::string_view role, HttpHandler* local, HttpExchange& exchange);
  void route_to_leader(Leader office, HttpExchange& exchange);
  bool may_forward(const HttpExchange& exchange) const;
  const LocalRoutes::WhileLeading& candidate(Leader office) const;
  std::shared_ptr<Routes> incumbent(Leader office) const;
  std::string leader_url(Leader office) const;

  RouterOptions options_;
  LocalRoutes local_;
  const Directory& directory_;
  Forwarder forwarder_;
  PushRouter push_router_;
  Routes own_routes_;
};

}  // namespace ogham
