#pragma once

#include <string>

#include "base/memory_budget.h"
#include "net/routes.h"

namespace ogham {

/// The front door: passes each request to the role that owns its path, and answers /status itself.
/// The arguments outlive it.
class Router final : public HttpHandler {
 public:
  Router(HttpHandler& broker, HttpHandler& overlord, HttpHandler& internal,
         const MemoryBudget& memory, std::string version);

  void handle(HttpExchange& exchange) override;

 private:
  HttpHandler& owner_of(const std::vector<std::string>& path);

  HttpHandler& broker_;
  HttpHandler& overlord_;
  HttpHandler& internal_;
  Routes own_routes_;
};

}  // namespace ogham
