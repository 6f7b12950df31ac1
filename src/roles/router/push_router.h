#pragma once

#include <string>

#include "net/routes.h"
#include "roles/push_api.h"
#include "roles/router/forwarder.h"

namespace ogham {

/// Takes each request about a pushed datasource to the MiddleManager that has its log. It needs the
/// Overlord only for a datasource that none announces. Thread-safe.
class PushRouter {
 public:
  /// `local` is the routes of this process's MiddleManager, if it has one.
  PushRouter(std::string address, HttpHandler* local, OverlordCaller call_overlord,
             const Directory& directory, Forwarder& forwarder);

  void route(HttpExchange& exchange, bool may_forward);
  const Routes& own_routes() const { return own_routes_; }

 private:
  void list_logs(HttpExchange& exchange);
  void take_to_owner(HttpExchange& exchange);

  std::string address_;
  HttpHandler* local_;
  OverlordCaller call_overlord_;
  const Directory& directory_;
  Forwarder& forwarder_;
  Routes own_routes_;
};

}  // namespace ogham
